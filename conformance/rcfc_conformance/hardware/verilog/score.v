// Recomputes the score of eq. (10) (MAT-1) from the files in this folder. See run.vh.
module testbench;
  `include "run.vh"
  `include "signatures.vh"
  `include "pair.vh"

  function integer weight(input integer h);
    weight = D - 2*h;
  endfunction
endmodule
