// Recomputes the making of a residual (RES-1, RES-2) from the files in this folder. See run.vh.
module testbench;
  `include "run.vh"
  `include "signatures.vh"

  reg [0:K*D-1] difference;

  // RES-1
  task check_flips;
    reg [0:K*D-1] first, second;
    integer i;
    begin
      `READ_VALID(original, "original", 0, original_size, first)
      `READ_VALID(predicted, "predicted", 0, predicted_size, second)
      difference = first ^ second;
      compare_number("flips_size", K, flips_size);
      for (i = 0; i < K; i = i + 1) compare("flips", i, count_ones(difference[i*D +: D]), flips[i]);
    end
  endtask

  // RES-2. The budget is divided before anything is multiplied, so that it cannot overflow.
  task check_residual;
    reg [0:K*D-1] kept;
    integer count, flipped, i;
    begin
      count = (budget - K/8) / (D/8);
      if (corrections < count) count = corrections;
      kept = 0;
      for (flipped = D; flipped > 0; flipped = flipped - 1)
        for (i = 0; i < K && count > 0; i = i + 1)
          if (flips[i] == flipped) begin
            kept[i*D +: D] = difference[i*D +: D];
            count = count - 1;
          end
      write_stream(kept);
      `COMPARE_WRITTEN(residual, "residual", "residual_size", residual_size)
    end
  endtask

  task check_case;
    begin
      check_flips;
      check_residual;
    end
  endtask
endmodule
