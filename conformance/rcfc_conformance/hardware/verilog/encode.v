// Reads the vector files in this folder and recomputes every stage of the signature encoder.
//
//   iverilog -g2005 -o testbench testbench.v && vvp testbench
//
// It prints PASS, or stops at the first difference with a failing exit status. Each task takes its
// inputs from the files, so any one of them can give way to a block of your design.
// This is a behavioural model, in 64-bit arithmetic. It is not meant for synthesis.
module testbench;
  `include "parameters.vh"
  localparam M = 128;
  localparam MAX_STREAM = (K + K * D) / 8;

  reg signed [15:0] projection       [0:D*M-1];
  reg        [7:0]  projection_shift [0:D-1];
  reg signed [31:0] offset           [0:D-1];
  reg signed [15:0] mean             [0:K*D-1];
  reg        [15:0] precision        [0:K*D-1];
  reg        [7:0]  precision_shift  [0:K-1];
  reg        [31:0] penalty          [0:K-1];
  reg        [31:0] gain             [0:K-1];

  reg        [31:0] cases            [0:3*CASES-1];
  reg        [7:0]  descriptors      [0:MAX_DESCRIPTORS*M-1];
  reg        [20:0] preprocessed     [0:MAX_DESCRIPTORS*M-1];
  reg signed [20:0] projected        [0:MAX_DESCRIPTORS*D-1];
  reg        [52:0] costs            [0:MAX_DESCRIPTORS*K-1];
  reg        [24:0] posteriors       [0:MAX_DESCRIPTORS*K-1];
  reg signed [60:0] gradients        [0:K*D-1];
  reg        [58:0] keys             [0:K-1];
  reg        [7:0]  stream           [0:MAX_STREAM-1];

  integer number, count, budget, size;  // of the current case
  integer t, i, j, m;
  reg [8*40-1:0] path;

  // A memory is unknown until a file fills it, so a short or missing file cannot pass.
  `define LOAD(memory, name, length) \
    for (m = 0; m < (length); m = m + 1) memory[m] = 64'bx; \
    $sformat(path, "case%0d/%0s.hex", number, name); \
    if ((length) > 0) $readmemh(path, memory, 0, (length) - 1);

  task compare(input [8*12-1:0] stage, input integer address, input signed [63:0] computed,
               input signed [63:0] stored);
    if (computed !== stored || ^stored === 1'bx)
      $fatal(1, "FAIL case%0d %0s[%0d]: computed %0d, file has %0d",
             number, stage, address, computed, stored);
  endtask

  function signed [63:0] round_shift(input signed [63:0] x, input [7:0] n);
    round_shift = (x + (64'sd1 <<< (n - 1))) >>> n;
  endfunction

  function [63:0] isqrt(input [63:0] x);
    reg [63:0] place;
    begin
      isqrt = 0;
      for (place = 64'd1 << 31; place != 0; place = place >> 1)
        if ((isqrt | place) * (isqrt | place) <= x) isqrt = isqrt | place;
    end
  endfunction

  // ENC-2
  reg [63:0] roots [0:255];
  task check_preprocessed;
    reg [63:0] total, factor, r;
    for (t = 0; t < count; t = t + 1) begin
      total = 0;
      for (m = 0; m < M; m = m + 1) total = total + descriptors[t*M+m];
      factor = isqrt((64'd1 << 56) / (total == 0 ? 1 : total));
      for (m = 0; m < M; m = m + 1) begin
        if (PREPROCESSING == 0) r = descriptors[t*M+m] << 12;
        else r = round_shift(roots[descriptors[t*M+m]] * factor, 24);
        compare("preprocessed", t*M+m, r, preprocessed[t*M+m]);
      end
    end
  endtask

  // ENC-3
  task check_projected;
    reg signed [63:0] sum;
    for (t = 0; t < count; t = t + 1)
      for (j = 0; j < D; j = j + 1) begin
        sum = 0;
        for (m = 0; m < M; m = m + 1)
          sum = sum + projection[j*M+m] * $signed({1'b0, preprocessed[t*M+m]});
        compare("projected", t*D+j, round_shift(sum, projection_shift[j]) - offset[j],
                projected[t*D+j]);
      end
  endtask

  // ENC-4
  task check_costs;
    reg signed [63:0] deviation;
    reg [63:0] distance;
    for (t = 0; t < count; t = t + 1)
      for (i = 0; i < K; i = i + 1) begin
        distance = 0;
        for (j = 0; j < D; j = j + 1) begin
          deviation = projected[t*D+j] - mean[i*D+j];
          distance = distance + precision[i*D+j] * deviation * deviation;
        end
        compare("costs", t*K+i, (distance >> precision_shift[i]) + penalty[i], costs[t*K+i]);
      end
  endtask

  // ENC-5
  function [63:0] likelihood(input [63:0] gap);
    reg [63:0] value;
    begin
      value = 57046616 - ((64'd7278250 * gap[15:0]) >> 16);
      value = 257060658 - ((value * gap[15:0]) >> 16);
      value = 744163204 - ((value * gap[15:0]) >> 16);
      value = 1073741824 - ((value * gap[15:0]) >> 16);
      likelihood = gap >> 16 >= 31 ? 0 : value >> (gap >> 16);
    end
  endfunction

  task check_posteriors;
    reg [63:0] least, total;
    for (t = 0; t < count; t = t + 1) begin
      least = ~64'd0;
      for (i = 0; i < K; i = i + 1) if (costs[t*K+i] < least) least = costs[t*K+i];
      total = 0;
      for (i = 0; i < K; i = i + 1) total = total + likelihood(costs[t*K+i] - least);
      for (i = 0; i < K; i = i + 1)
        compare("posteriors", t*K+i,
                round_shift(likelihood(costs[t*K+i] - least) * ((64'd1 << 61) / total), 37),
                posteriors[t*K+i]);
    end
  endtask

  // ENC-6
  task check_gradients;
    reg signed [63:0] sum;
    for (i = 0; i < K; i = i + 1)
      for (j = 0; j < D; j = j + 1) begin
        sum = 0;
        for (t = 0; t < count; t = t + 1)
          sum = sum + $signed({1'b0, posteriors[t*K+i]}) * (projected[t*D+j] - mean[i*D+j]);
        compare("gradients", i*D+j, sum, gradients[i*D+j]);
      end
  endtask

  // ENC-8
  reg [63:0] factors [0:K*D-1];
  reg [63:0] magnitudes [0:K*D-1];
  task narrow(input integer width);
    reg [63:0] peak;
    integer shift;
    begin
      peak = 0;
      for (m = 0; m < K*D; m = m + 1) peak = peak | magnitudes[m];
      shift = 0;
      while (peak >> (shift + width) != 0) shift = shift + 1;
      for (m = 0; m < K*D; m = m + 1) magnitudes[m] = magnitudes[m] >> shift;
    end
  endtask

  task check_keys;
    reg [63:0] squares, norm, key;
    begin
      for (m = 0; m < K*D; m = m + 1)
        magnitudes[m] = gradients[m] < 0 ? -gradients[m] : gradients[m];
      narrow(30);
      for (m = 0; m < K*D; m = m + 1) magnitudes[m] = magnitudes[m] * factors[m];
      narrow(21);
      squares = 0;
      for (m = 0; m < K*D; m = m + 1) squares = squares + magnitudes[m] * magnitudes[m];
      norm = isqrt(squares);
      for (i = 0; i < K; i = i + 1) begin
        key = 0;
        for (m = i*D; m < (i+1)*D; m = m + 1) key = key + (2*norm - magnitudes[m]) * magnitudes[m];
        compare("keys", i, key, keys[i]);
      end
    end
  endtask

  // ENC-7, ENC-9, ENC-10, STR-1 and STR-2. Index 0 is the most significant bit.
  reg [0:D-1] words [0:K-1];
  task check_stream;
    reg [0:D-1] word;
    reg [0:K-1] mask;
    integer better, position;
    begin
      for (i = 0; i < K; i = i + 1) begin
        for (j = 0; j < D; j = j + 1) word[j] = gradients[i*D+j] > 0;
        words[i] = word;
      end
      for (i = 0; i < K; i = i + 1) begin
        better = 0;
        for (m = 0; m < K; m = m + 1)
          if (words[m] != 0 && (keys[m] > keys[i] || keys[m] == keys[i] && m < i))
            better = better + 1;
        mask[i] = words[i] != 0 && better < (8*budget - K) / D;
      end
      for (position = 0; position < K/8; position = position + 1)
        compare("stream", position, mask[8*position +: 8], stream[position]);
      for (i = 0; i < K; i = i + 1)
        if (mask[i] !== 0)
          for (j = 0; j < D; j = j + 8) begin
            word = words[i];
            compare("stream", position, word[j +: 8], stream[position]);
            position = position + 1;
          end
      compare("cases", 3*number + 2, position, size);
    end
  endtask

  initial begin
    $readmemh("tables/projection.hex", projection);
    $readmemh("tables/projection_shift.hex", projection_shift);
    $readmemh("tables/offset.hex", offset);
    $readmemh("tables/mean.hex", mean);
    $readmemh("tables/precision.hex", precision);
    $readmemh("tables/precision_shift.hex", precision_shift);
    $readmemh("tables/penalty.hex", penalty);
    $readmemh("tables/gain.hex", gain);
    $readmemh("cases.hex", cases);
    for (m = 0; m < 256; m = m + 1) roots[m] = isqrt({m, 32'd0});
    for (m = 0; m < K*D; m = m + 1) factors[m] = (isqrt({precision[m], 32'd0}) * gain[m/D]) >> 24;

    for (number = 0; number < CASES; number = number + 1) begin
      count = cases[3*number];
      budget = cases[3*number + 1];
      size = cases[3*number + 2];
      if ((count >= 0 && count <= MAX_DESCRIPTORS && size >= 0 && size <= budget
           && budget <= MAX_STREAM) !== 1)
        $fatal(1, "FAIL case%0d: its row of cases.hex is missing or out of range", number);
      `LOAD(descriptors, "descriptors", count*M)
      `LOAD(preprocessed, "preprocessed", count*M)
      `LOAD(projected, "projected", count*D)
      `LOAD(costs, "costs", count*K)
      `LOAD(posteriors, "posteriors", count*K)
      `LOAD(gradients, "gradients", K*D)
      `LOAD(keys, "keys", K)
      `LOAD(stream, "stream", size)
      check_preprocessed;
      check_projected;
      check_costs;
      check_posteriors;
      check_gradients;
      check_keys;
      check_stream;
    end
    $display("PASS %0d cases", CASES);
    $finish;
  end
endmodule
