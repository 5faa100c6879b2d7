// What every testbench shares: it loads each case in turn, and calls the task check_case.
//
//   iverilog -g2005 -o testbench testbench.v && vvp testbench
//
// It prints PASS, or stops at the first difference with a failing exit status.
// The testbenches are behavioural models. They are not meant for synthesis.
`include "cases.vh"

integer case_number;

task compare(input [8*20-1:0] name, input integer address, input signed [63:0] computed,
             input signed [63:0] stored);
  if (computed !== stored || ^stored === 1'bx)
    $fatal(1, "FAIL case%0d %0s[%0d]: computed %0d, file has %0d",
           case_number, name, address, computed, stored);
endtask

// The same for a number of cases.hex.
task compare_number(input [8*20-1:0] name, input integer computed, input integer stored);
  if (computed !== stored)
    $fatal(1, "FAIL case%0d %0s: computed %0d, cases.hex has %0d",
           case_number, name, computed, stored);
endtask

initial begin
  for (case_number = 0; case_number < CASES; case_number = case_number + 1) begin
    load_case(case_number);
    check_case;
  end
  $display("PASS %0d cases", CASES);
  $finish;
end
