// Recomputes the application of a residual (RES-3) from the files in this folder. See run.vh.
module testbench;
  `include "run.vh"
  `include "signatures.vh"

  task check_case;
    reg [0:K*D-1] prediction, difference;
    begin
      `READ_VALID(predicted, "predicted", 0, predicted_size, prediction)
      `READ(residual, 0, residual_size, difference)
      compare_number("error", fault, error);
      compare_number("bit_offset", fault_offset, bit_offset);
      if (fault == VALID) write_stream(prediction ^ difference);
      else data_size = 0;
      `COMPARE_WRITTEN(corrected, "corrected", "corrected_size", corrected_size)
    end
  endtask
endmodule
