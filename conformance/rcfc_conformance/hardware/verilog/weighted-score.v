// Recomputes the weighted score (MAT-3) from the files in this folder. See run.vh.
module testbench;
  `include "run.vh"
  `include "signatures.vh"
  `include "pair.vh"

  function integer weight(input integer h);
    weight = weights[h];
  endfunction
endmodule
