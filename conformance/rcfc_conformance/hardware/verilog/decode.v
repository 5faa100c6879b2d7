// Recomputes the signature decoder (STR-1 to STR-4) from the files in this folder. See run.vh.
module testbench;
  `include "run.vh"
  `include "signatures.vh"

  task check_case;
    reg [0:K*D-1] signature;
    reg [0:D-1] word;
    integer i, j, count;
    begin
      `READ(stream, 0, stream_size, signature)
      compare_number("error", fault, error);
      compare_number("bit_offset", fault_offset, bit_offset);
      if (fault != VALID) signature = 0;
      compare_number("gaussians_size", count_gaussians(signature), gaussians_size);
      compare_number("words_size", gaussians_size * D, words_size);
      count = 0;
      for (i = 0; i < K; i = i + 1) begin
        word = signature[i*D +: D];
        if (word != 0) begin
          compare("gaussians", count, i, gaussians[count]);
          for (j = 0; j < D; j = j + 1) compare("words", count*D + j, word[j], words[count*D + j]);
          count = count + 1;
        end
      end
    end
  endtask
endmodule
