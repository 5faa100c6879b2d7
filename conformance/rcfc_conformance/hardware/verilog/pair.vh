// MAT-1 and MAT-3, which differ only in the testbench's function weight.
task check_distances;
  reg [0:K*D-1] ours, theirs;
  integer i, h, count;
  begin
    `READ_VALID(query, "query", 0, query_size, ours)
    `READ_VALID(reference, "reference", 0, reference_size, theirs)
    compare_number("query_count", count_gaussians(ours), query_count);
    compare_number("reference_count", count_gaussians(theirs), reference_count);
    count = 0;
    for (i = 0; i < K; i = i + 1) begin
      h = distance(ours[i*D +: D], theirs[i*D +: D]);
      if (h >= 0) begin
        compare("distances", count, h, distances[count]);
        count = count + 1;
      end
    end
    compare_number("distances_size", count, distances_size);
  end
endtask

task check_numerator;
  integer n, total;
  begin
    total = 0;
    for (n = 0; n < distances_size; n = n + 1) total = total + weight(distances[n]);
    compare_number("numerator", total, numerator);
  end
endtask

task check_case;
  begin
    check_distances;
    check_numerator;
  end
endtask
