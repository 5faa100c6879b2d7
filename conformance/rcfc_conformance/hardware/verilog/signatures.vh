// Reading and writing signature streams (STR-1 to STR-4), and comparing their words.
//
// A signature is K*D bits: row i is [i*D +: D], and index 0 is the most significant bit. The row of
// an absent Gaussian is all zeros.
localparam VALID = 0, TRUNCATED_MASK = 1, TRUNCATED_WORDS = 2, ZERO_WORD = 3, TRAILING_BYTES = 4;

// The stream that is being read or written. Bytes beyond the longest valid stream need no room.
localparam LONGEST = (K + K*D) / 8;
reg [7:0] data [0:LONGEST-1];
integer data_size, data_address;
integer fault, fault_offset;  // the first fault of the last stream that was read

`define READ(memory, start, size, signature) \
  data_size = (size); \
  for (data_address = 0; data_address < data_size && data_address < LONGEST; \
       data_address = data_address + 1) \
    data[data_address] = memory[(start) + data_address]; \
  read_stream(signature);

`define READ_VALID(memory, name, start, size, signature) \
  `READ(memory, start, size, signature) \
  if (fault !== VALID) $fatal(1, "FAIL case%0d %0s: the stream is invalid", case_number, name);

`define COMPARE_WRITTEN(memory, name, size_name, size) \
  compare_number(size_name, data_size, size); \
  for (data_address = 0; data_address < data_size; data_address = data_address + 1) \
    compare(name, data_address, data[data_address], memory[data_address]);

task reject(input integer code, input integer offset);
  if (fault == VALID) begin
    fault = code;
    fault_offset = offset;
  end
endtask

task read_stream(output [0:K*D-1] signature);
  reg [0:D-1] word;
  integer i, j, position;
  begin
    fault = VALID;
    fault_offset = 0;
    signature = 0;
    position = K/8;
    if (data_size < position) reject(TRUNCATED_MASK, 8*data_size);
    for (i = 0; i < K && fault == VALID; i = i + 1)
      if (data[i/8][7 - i%8]) begin
        if (data_size < position + D/8) reject(TRUNCATED_WORDS, 8*data_size);
        for (j = 0; j < D; j = j + 8) word[j +: 8] = data[position + j/8];
        if (word == 0) reject(ZERO_WORD, 8*position);
        signature[i*D +: D] = word;
        position = position + D/8;
      end
    if (data_size > position) reject(TRAILING_BYTES, 8*position);
  end
endtask

task write_stream(input [0:K*D-1] signature);
  reg [0:D-1] word;
  integer i, j;
  begin
    data_size = K/8;
    for (i = 0; i < K; i = i + 1) begin
      word = signature[i*D +: D];
      data[i/8] = {data[i/8][6:0], word != 0};
      if (word != 0)
        for (j = 0; j < D; j = j + 8) begin
          data[data_size] = word[j +: 8];
          data_size = data_size + 1;
        end
    end
  end
endtask

function integer count_ones(input [0:D-1] word);
  for (count_ones = 0; word != 0; count_ones = count_ones + 1) word = word & (word - 1);
endfunction

function integer count_gaussians(input [0:K*D-1] signature);
  integer i;
  begin
    count_gaussians = 0;
    for (i = 0; i < K; i = i + 1) count_gaussians = count_gaussians + (signature[i*D +: D] != 0);
  end
endfunction

// The Hamming distance of two rows, or -1 unless both Gaussians are present (MAT-1).
function integer distance(input [0:D-1] ours, input [0:D-1] theirs);
  distance = ours != 0 && theirs != 0 ? count_ones(ours ^ theirs) : -1;
endfunction
