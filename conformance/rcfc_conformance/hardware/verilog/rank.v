// Recomputes the order of some references (MAT-2) from the files in this folder. See run.vh.
module testbench;
  `include "run.vh"
  `include "signatures.vh"

  // MAT-1
  task check_scores;
    reg [0:K*D-1] ours, theirs;
    integer n, i, h, start, total;
    begin
      `READ_VALID(query, "query", 0, query_size, ours)
      compare_number("numerators_size", lengths_size, numerators_size);
      compare_number("counts_size", lengths_size, counts_size);
      start = 0;
      for (n = 0; n < lengths_size; n = n + 1) begin
        `READ_VALID(references, "references", start, lengths[n], theirs)
        start = start + lengths[n];
        total = 0;
        for (i = 0; i < K; i = i + 1) begin
          h = distance(ours[i*D +: D], theirs[i*D +: D]);
          if (h >= 0) total = total + D - 2*h;
        end
        compare("numerators", n, total, numerators[n]);
        compare("counts", n, count_gaussians(theirs), counts[n]);
      end
      compare_number("references_size", start, references_size);
    end
  endtask

  // MAT-2: the signed square of one reference's numerator, times the count of another.
  function signed [63:0] scaled(input integer n, input integer other);
    reg signed [63:0] value, count;
    begin
      value = numerators[n];
      count = counts[other] == 0 ? 1 : counts[other];
      scaled = value * (value < 0 ? -value : value) * count;
    end
  endfunction

  task check_order;
    integer n, other, place;
    begin
      compare_number("order_size", numerators_size, order_size);
      for (n = 0; n < order_size; n = n + 1) begin
        place = 0;
        for (other = 0; other < order_size; other = other + 1)
          if (other < n ? scaled(other, n) >= scaled(n, other) : scaled(other, n) > scaled(n, other))
            place = place + 1;
        compare("order", place, n, order[place]);
      end
    end
  endtask

  task check_case;
    begin
      check_scores;
      check_order;
    end
  endtask
endmodule
