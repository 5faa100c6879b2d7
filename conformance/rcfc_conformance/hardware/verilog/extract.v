// Recomputes every stage of the feature extractor (PIC-2 to PIC-14) from the files in this folder.
// See run.vh. Each check_ task takes its inputs from the files, so any one of them can give way to a
// block of your design.
module testbench;
  `include "run.vh"

  localparam LEVELS = 6, MOST = 300, BINS = 32, OUTSIDE = -1;
  // The fields of a row of `candidates`. A row of `ranked` has the cost too.
  localparam OCTAVE = 0, LEVEL = 1, X = 2, Y = 3, SIGMA = 4, STRENGTH = 5, SHARPNESS = 6,
             ROUNDNESS = 7, OUTDONE = 8, COST = 9;

  function signed [63:0] min(input signed [63:0] a, input signed [63:0] b);
    min = a < b ? a : b;
  endfunction

  function signed [63:0] max(input signed [63:0] a, input signed [63:0] b);
    max = a > b ? a : b;
  endfunction

  function signed [63:0] abs(input signed [63:0] x);
    abs = x < 0 ? -x : x;
  endfunction

  function [63:0] divide_rounding(input [63:0] x, input [63:0] divisor);
    divide_rounding = (x + (divisor >> 1)) / divisor;
  endfunction

  // PIC-2
  task check_grey;
    integer n;
    begin
      compare_number("samples_size", width * height * channels, samples_size);
      compare_number("grey_size", width * height, grey_size);
      for (n = 0; n < grey_size; n = n + 1)
        if (channels == 1) compare("grey", n, samples[n], grey[n]);
        else compare("grey", n, (19595*samples[3*n] + 38470*samples[3*n+1] + 7471*samples[3*n+2]
                                 + 32768) >> 16, grey[n]);
    end
  endtask

  // PIC-3: the units that an old pixel shares with a new one.
  function integer overlap(input integer old, input integer pixel, input integer side,
                           input integer count);
    overlap = min((old + 1) * count, (pixel + 1) * side) - max(old * count, pixel * side);
  endfunction

  function integer reduced_side(input integer side);
    reduced_side = max(divide_rounding(640 * side, max(max(width, height), 640)), 1);
  endfunction

  task check_reduced;
    reg [63:0] total;
    integer row, column, x, y, n;
    begin
      compare_number("reduced_width", reduced_side(width), reduced_width);
      compare_number("reduced_height", reduced_side(height), reduced_height);
      compare_number("reduced_size", reduced_width * reduced_height, reduced_size);
      for (n = 0; n < reduced_size; n = n + 1) begin
        row = n / reduced_width;
        column = n % reduced_width;
        total = 0;
        for (y = row*height / reduced_height; y*reduced_height < (row+1)*height; y = y + 1)
          for (x = column*width / reduced_width; x*reduced_width < (column+1)*width; x = x + 1)
            total = total + grey[y*width + x] * overlap(y, row, height, reduced_height)
                                              * overlap(x, column, width, reduced_width);
        compare("reduced", n, divide_rounding(total, width * height), reduced[n]);
      end
    end
  endtask

  // PIC-4: blurs `plane`, which is w by h, in place. Tap 0 is the lowest byte of `taps`.
  reg [13:0] plane [0:MAX_REDUCED-1];
  reg [13:0] line [0:640+2*7-1];
  task blur_line(input integer start, input integer step, input integer length, input [63:0] taps);
    integer place, n, total;
    begin
      for (place = -7; place < length + 7; place = place + 1)
        line[place + 7] = plane[start + step * (place < 0 ? 0 : place < length ? place : length-1)];
      for (place = 7; place < length + 7; place = place + 1) begin
        total = 0;
        for (n = 0; taps >> 8*n; n = n + 1)
          total = total + (((line[place - n] + line[place + n]) * taps[8*n +: 8]) >> 9);
        plane[start + step * (place - 7)] = total;
      end
    end
  endtask

  task blur(input integer w, input integer h, input [63:0] taps);
    integer n;
    begin
      for (n = 0; n < w; n = n + 1) blur_line(n, w, h, taps);
      for (n = 0; n < h; n = n + 1) blur_line(n*w, 1, w, taps);
    end
  endtask

  // PIC-5
  function [63:0] level_taps(input integer level);
    case (level)
      0: level_taps = {8'd9, 8'd114, 8'd133};
      1: level_taps = {8'd2, 8'd25, 8'd124, 8'd105};
      2: level_taps = {8'd1, 8'd8, 8'd43, 8'd120, 8'd84};
      3: level_taps = {8'd1, 8'd4, 8'd20, 8'd57, 8'd108, 8'd66};
      4: level_taps = {8'd1, 8'd4, 8'd12, 8'd32, 8'd62, 8'd93, 8'd52};
      default: level_taps = {8'd1, 8'd4, 8'd10, 8'd22, 8'd39, 8'd60, 8'd77, 8'd43};
    endcase
  endfunction

  task check_base;
    integer n;
    begin
      compare_number("base_size", reduced_size, base_size);
      for (n = 0; n < base_size; n = n + 1) plane[n] = reduced[n] << 6;
      blur(reduced_width, reduced_height, {8'd1, 8'd16, 8'd121, 8'd118});
      for (n = 0; n < base_size; n = n + 1) compare("base", n, plane[n], base[n]);
    end
  endtask

  // The size of each octave, and its address in `pyramid`.
  integer octaves;
  integer widths [0:6], heights [0:6], starts [0:6];
  task lay_out_pyramid;
    begin
      widths[0] = reduced_width;
      heights[0] = reduced_height;
      starts[0] = 0;
      for (octaves = 0; min(widths[octaves], heights[octaves]) >= 12; octaves = octaves + 1) begin
        widths[octaves+1] = (widths[octaves] + 1) / 2;
        heights[octaves+1] = (heights[octaves] + 1) / 2;
        starts[octaves+1] = level_start(octaves, LEVELS);
      end
      compare_number("pyramid_size", starts[octaves], pyramid_size);
    end
  endtask

  function integer level_start(input integer octave, input integer level);
    level_start = starts[octave] + level * widths[octave] * heights[octave];
  endfunction

  task check_pyramid;
    integer octave, level, w, area, start, source, n;
    for (octave = 0; octave < octaves; octave = octave + 1)
      for (level = 0; level < LEVELS; level = level + 1) begin
        w = widths[octave];
        area = w * heights[octave];
        start = level_start(octave, level);
        if (level == 0 && octave > 0) begin
          source = level_start(octave - 1, 3);
          for (n = 0; n < area; n = n + 1)
            plane[n] = pyramid[source + 2 * (n/w) * widths[octave-1] + 2 * (n%w)];
        end else begin
          for (n = 0; n < area; n = n + 1) plane[n] = level ? pyramid[start - area + n] : base[n];
          blur(w, heights[octave], level_taps(level));
        end
        for (n = 0; n < area; n = n + 1) compare("pyramid", start + n, plane[n], pyramid[start + n]);
      end
  endtask

  // PIC-6 and PIC-7
  reg signed [63:0] cube [0:26];
  integer found;

  function integer vertex(input signed [63:0] left, input signed [63:0] peak,
                          input signed [63:0] right);
    vertex = divide_rounding(32 * (peak - left), 2*peak - left - right) - 16;
  endfunction

  task compare_field(input integer field, input signed [63:0] computed);
    compare("candidates", COST*found + field, computed, candidates[COST*found + field]);
  endtask

  task check_cube(input integer octave, input integer level, input integer row,
                  input integer column);
    reg signed [63:0] peak, xx, yy, xy, determinant, trace_squared, highest;
    integer n;
    reg is_peak;
    begin
      peak = cube[13];
      is_peak = peak > cube[4] && peak >= cube[22];
      for (n = 9; n < 18; n = n + 1) if (n < 13 ? peak <= cube[n] : peak < cube[n]) is_peak = 0;
      xx = 2*peak - cube[12] - cube[14];
      yy = 2*peak - cube[10] - cube[16];
      xy = cube[9] - cube[11] - cube[15] + cube[17];
      determinant = 16*xx*yy - xy*xy;
      trace_squared = (xx + yy) * (xx + yy);
      if (is_peak && 4*determinant >= 3*trace_squared) begin
        highest = peak;
        for (n = 0; n < 27; n = n + 1) highest = max(highest, cube[n]);
        compare_field(OCTAVE, octave);
        compare_field(LEVEL, level);
        compare_field(X, (32*column + vertex(cube[12], peak, cube[14])) << octave);
        compare_field(Y, (32*row + vertex(cube[10], peak, cube[16])) << octave);
        compare_field(SIGMA, ((level == 1 ? 12 : level == 2 ? 15 : 19)
                              * (136 + vertex(cube[4], peak, cube[22]))) << octave);
        compare_field(STRENGTH, peak);
        compare_field(SHARPNESS, 2*peak - cube[4] - cube[22]);
        compare_field(ROUNDNESS, (determinant << 6) / trace_squared);
        compare_field(OUTDONE, highest > peak);
        found = found + 1;
      end
    end
  endtask

  task check_candidates;
    integer octave, row, level, column, w, area, centre, sign, n;
    begin
      found = 0;
      for (octave = 0; octave < octaves; octave = octave + 1) begin
        w = widths[octave];
        area = w * heights[octave];
        for (row = 1; row < heights[octave] - 1; row = row + 1)
          for (level = 1; level <= 3; level = level + 1)
            for (column = 1; column < w - 1; column = column + 1) begin
              centre = starts[octave] + level*area + row*w + column;
              sign = difference(centre, area) < 0 ? -1 : 1;
              cube[13] = sign * difference(centre, area);
              // The look at the two nearest neighbours only saves time.
              if (cube[13] > 80)
                if (cube[13] > sign * difference(centre - 1, area)
                    && cube[13] >= sign * difference(centre + 1, area)) begin
                  for (n = 0; n < 27; n = n + 1)
                    cube[n] = sign * difference(centre + (n/9-1)*area + (n/3%3-1)*w + n%3-1, area);
                  check_cube(octave, level, row, column);
                end
            end
      end
      compare_number("candidates_size", COST*found, candidates_size);
    end
  endtask

  function integer difference(input integer address, input integer area);
    difference = pyramid[address + area] - pyramid[address];
  endfunction

  // PIC-8. The place of an entry among the first `count` costs: equal ones keep their order.
  localparam MAX_ENTRIES = MAX_CANDIDATES + MAX_HISTOGRAMS;
  integer costs [0:MAX_ENTRIES-1];
  function integer place_of(input integer entry, input integer count);
    integer other;
    begin
      place_of = 0;
      for (other = 0; other < count; other = other + 1)
        if (other < entry ? costs[other] <= costs[entry] : costs[other] < costs[entry])
          place_of = place_of + 1;
    end
  endfunction

  function integer rough_log(input integer x);
    integer whole;
    begin
      whole = $clog2(x + 1) - 1;
      rough_log = (whole << 8) + ((x << 8) >> whole);
    end
  endfunction

  function integer off_centre(input integer position, input integer side);
    off_centre = abs(16*position - 256 * (side - 1)) / side;
  endfunction

  function integer candidate_cost(input integer start);
    integer across, down, inverse;
    begin
      across = off_centre(candidates[start + X], reduced_width);
      down = off_centre(candidates[start + Y], reduced_height);
      inverse = (1 << 19) / candidates[start + SIGMA];
      candidate_cost = 16 * rough_log(candidates[start + SIGMA])
                     + 43 * ((inverse * inverse) >> 8)
                     + 52 * ((across * across + down * down) >> 8)
                     + 40 * (candidates[start + OUTDONE] << 8)
                     - 11 * rough_log(candidates[start + STRENGTH])
                     - 4 * rough_log(candidates[start + SHARPNESS])
                     - 17 * candidates[start + ROUNDNESS];
    end
  endfunction

  task check_ranked;
    integer count, n, place, field;
    begin
      count = candidates_size / COST;
      compare_number("ranked_size", (COST+1) * min(count, MOST), ranked_size);
      for (n = 0; n < count; n = n + 1) costs[n] = candidate_cost(COST*n);
      for (n = 0; n < count; n = n + 1) begin
        place = place_of(n, count);
        if (place < MOST) begin
          for (field = 0; field < COST; field = field + 1)
            compare("ranked", (COST+1)*place + field, candidates[COST*n + field],
                    of_ranked(place, field));
          compare("ranked", (COST+1)*place + COST, costs[n], of_ranked(place, COST));
        end
      end
    end
  endtask

  function integer of_ranked(input integer n, input integer field);
    of_ranked = ranked[(COST+1)*n + field];
  endfunction

  // PIC-9
  function integer sine(input integer angle);
    sine = (angle[7] ? -1 : 1) * quarter_wave(angle[6] ? 128 - angle[6:0] : angle[6:0]);
  endfunction

  // The table of the specification is rounded to nearest.
  function integer quarter_wave(input integer angle);
    quarter_wave = $rtoi(1024 * $sin(angle * 3.141592653589793 / 128) + 0.5);
  endfunction

  function integer cosine(input integer angle);
    cosine = sine(angle + 64);
  endfunction

  function integer between(input integer first, input integer second, input integer position);
    between = first + (((second - first) * (position & 32767)) >>> 15);
  endfunction

  // Fills `patch` row by row. A level of -1 stands for the base.
  integer patch [0:29*29-1];
  task sample_patch(input integer octave, input integer level, input integer x, input integer y,
                    input integer sigma, input integer angle, input integer radius);
    integer dx, dy, u, v, w, h, start, px, py, column, row, at, n;
    begin
      dx = (3 * sigma * cosine(angle)) >>> (7 + octave);
      dy = (3 * sigma * sine(angle)) >>> (7 + octave);
      w = widths[octave];
      h = heights[octave];
      start = level_start(octave, level);
      n = 0;
      for (v = -radius; v <= radius; v = v + 1)
        for (u = -radius; u <= radius; u = u + 1) begin
          px = (x << (10 - octave)) + u*dx - v*dy;
          py = (y << (10 - octave)) + u*dy + v*dx;
          column = px >>> 15;
          row = py >>> 15;
          at = row*w + column;
          if (column < 0 || column >= w - 1 || row < 0 || row >= h - 1)
            patch[n] = OUTSIDE;
          else if (level < 0)
            patch[n] = between(between(base[at], base[at+1], px),
                               between(base[at+w], base[at+w+1], px), py);
          else
            patch[n] = between(between(pyramid[start+at], pyramid[start+at+1], px),
                               between(pyramid[start+at+w], pyramid[start+at+w+1], px), py);
          n = n + 1;
        end
    end
  endtask

  // PIC-10
  integer gx [0:68], gy [0:68];
  task check_histograms;
    integer n, at, room, count, bin, c1, s1, c2, s2, first, second, votes;
    begin
      compare_number("histograms_size", ranked_size / (COST+1) * BINS, histograms_size);
      for (n = 0; n < histograms_size / BINS; n = n + 1) begin
        sample_patch(of_ranked(n, OCTAVE), of_ranked(n, LEVEL) - 1, of_ranked(n, X),
                     of_ranked(n, Y), of_ranked(n, SIGMA), 0, 5);
        count = 0;
        for (at = 0; at < 11*11; at = at + 1) begin
          room = 25 - (at%11 - 5) * (at%11 - 5) - (at/11 - 5) * (at/11 - 5);
          if (room > 0 && patch[at-1] != OUTSIDE && patch[at+1] != OUTSIDE
              && patch[at-11] != OUTSIDE && patch[at+11] != OUTSIDE) begin
            gx[count] = ((patch[at+1] - patch[at-1]) * room * room) >>> 10;
            gy[count] = ((patch[at+11] - patch[at-11]) * room * room) >>> 10;
            count = count + 1;
          end
        end
        for (bin = 0; bin < BINS; bin = bin + 1) begin
          c1 = cosine(8*bin - 48);
          s1 = sine(8*bin - 48);
          c2 = cosine(8*bin + 48);
          s2 = sine(8*bin + 48);
          votes = 0;
          for (at = 0; at < count; at = at + 1) begin
            first = gx[at]*c1 + gy[at]*s1;
            second = gx[at]*c2 + gy[at]*s2;
            if (first > 0 && second > 0) votes = votes + (first < second ? first : second);
          end
          compare("histograms", BINS*n + bin, votes, histograms[BINS*n + bin]);
        end
      end
    end
  endtask

  // PIC-11
  integer owners [0:MAX_ENTRIES-1], angles [0:MAX_ENTRIES-1];
  task check_keypoints;
    reg signed [63:0] highest, left, value, right;
    integer n, bin, count, first, place;
    begin
      count = 0;
      for (n = 0; n < histograms_size / BINS; n = n + 1) begin
        highest = 0;
        for (bin = 0; bin < BINS; bin = bin + 1) highest = max(highest, histograms[BINS*n + bin]);
        first = count;
        for (bin = 0; bin < BINS; bin = bin + 1) begin
          left = histograms[BINS*n + ((bin - 1) & 31)];
          value = histograms[BINS*n + bin];
          right = histograms[BINS*n + ((bin + 1) & 31)];
          if (left < value && value >= right && 5*value >= 4*highest) begin
            owners[count] = n;
            angles[count] = (8*bin + ((vertex(left, value, right) + 2) >>> 2)) & 255;
            costs[count] = of_ranked(n, COST) + 125 * (((highest - value) << 8) / highest);
            count = count + 1;
          end
        end
        if (count > first + 1)
          for (place = first; place < count; place = place + 1)
            costs[place] = costs[place] + (14 << 8);
      end
      compare_number("keypoints_size", 4 * min(count, MOST), keypoints_size);
      compare_number("levels_size", 2 * min(count, MOST), levels_size);
      for (n = 0; n < count; n = n + 1) begin
        place = place_of(n, count);
        if (place < MOST) begin
          compare("keypoints", 4*place, of_ranked(owners[n], X), keypoints[4*place]);
          compare("keypoints", 4*place + 1, of_ranked(owners[n], Y), keypoints[4*place + 1]);
          compare("keypoints", 4*place + 2, of_ranked(owners[n], SIGMA), keypoints[4*place + 2]);
          compare("keypoints", 4*place + 3, angles[n], keypoints[4*place + 3]);
          compare("levels", 2*place, of_ranked(owners[n], OCTAVE), levels[2*place]);
          compare("levels", 2*place + 1, of_ranked(owners[n], LEVEL), levels[2*place + 1]);
        end
      end
    end
  endtask

  // PIC-13: the weight of each of a side's 28 gradients in each of its four cells.
  localparam [0:8*11-1] OUTER_CELL =
    {8'd7, 8'd10, 8'd15, 8'd21, 8'd25, 8'd28, 8'd28, 8'd23, 8'd18, 8'd11, 8'd5};
  localparam [0:8*13-1] INNER_CELL =
    {8'd2, 8'd4, 8'd8, 8'd15, 8'd22, 8'd30, 8'd38, 8'd41, 8'd34, 8'd26, 8'd19, 8'd11, 8'd3};
  reg [7:0] weights [0:4*28-1];
  task lay_out_cells;
    integer n;
    for (n = 0; n < 28; n = n + 1) begin
      weights[n] = n < 11 ? OUTER_CELL[8*n +: 8] : 0;
      weights[28 + n] = n >= 4 && n < 17 ? INNER_CELL[8*(n-4) +: 8] : 0;
      weights[3*28 - 1 - n] = weights[28 + n];
      weights[4*28 - 1 - n] = weights[n];
    end
  endtask

  // PIC-12 and PIC-13
  reg [63:0] sums [0:127];
  reg [22:0] row_sums [0:31];
  task pool;
    integer u, v, at, along, up, turned, quarter, n;
    begin
      for (n = 0; n < 128; n = n + 1) sums[n] = 0;
      for (v = 0; v < 28; v = v + 1) begin
        for (n = 0; n < 32; n = n + 1) row_sums[n] = 0;
        for (u = 0; u < 28; u = u + 1) begin
          at = 29*v + u;
          // Only OUTSIDE is negative.
          if ((patch[at] | patch[at+1] | patch[at+29] | patch[at+30]) >= 0) begin
            along = patch[at+1] - patch[at] + patch[at+30] - patch[at+29];
            up = patch[at] - patch[at+29] + patch[at+1] - patch[at+30];
            for (quarter = 0; quarter < 4; quarter = quarter + 1) begin
              if (along > up && along > -up) add_to_row(u, 2*quarter, along - abs(up));
              if (along > 0 && up > 0) add_to_row(u, 2*quarter + 1, min(along, up));
              turned = up;
              up = -along;
              along = turned;
            end
          end
        end
        for (at = 0; at < 4; at = at + 1)
          if (weights[28*at + v])
            for (n = 0; n < 32; n = n + 1)
              sums[32*at + n] = sums[32*at + n] + weights[28*at + v] * row_sums[n];
      end
    end
  endtask

  task add_to_row(input integer u, input integer bin, input integer value);
    integer column;
    for (column = 0; column < 4; column = column + 1)
      row_sums[8*column + bin] = row_sums[8*column + bin] + weights[28*column + u] * value;
  endtask

  // PIC-14
  task measure(output [63:0] length);
    reg [63:0] squares, place;
    integer m;
    begin
      squares = 0;
      for (m = 0; m < 128; m = m + 1) squares = squares + sums[m] * sums[m];
      length = 0;
      for (place = 1 << 15; place != 0; place = place >> 1)
        if ((length | place) * (length | place) <= squares) length = length | place;
    end
  endtask

  task normalise;
    reg [63:0] peak, length;
    integer m;
    begin
      peak = 0;
      for (m = 0; m < 128; m = m + 1) begin
        sums[m] = (sums[m] >> 8) * (m & 1 ? 181 : 128);
        peak = peak | sums[m];
      end
      for (m = 0; m < 128; m = m + 1) sums[m] = sums[m] >> max($clog2(peak + 1) - 12, 0);
      measure(length);
      for (m = 0; m < 128; m = m + 1) sums[m] = min(sums[m], length >> 2);
      measure(length);
      for (m = 0; m < 128; m = m + 1)
        sums[m] = min((sums[m] * ((1 << 25) / (length + 1)) + 32768) >> 16, 255);
    end
  endtask

  task check_descriptors;
    integer n, m, octave;
    begin
      compare_number("descriptors_size", keypoints_size / 4 * 128, descriptors_size);
      for (n = 0; n < keypoints_size / 4; n = n + 1) begin
        octave = levels[2*n];
        sample_patch(max(octave - 1, 0), octave ? levels[2*n + 1] : -1, keypoints[4*n],
                     keypoints[4*n + 1], keypoints[4*n + 2], keypoints[4*n + 3], 14);
        pool;
        normalise;
        for (m = 0; m < 128; m = m + 1)
          compare("descriptors", 128*n + m, sums[m], descriptors[128*n + m]);
      end
    end
  endtask

  task check_case;
    begin
      check_grey;
      check_reduced;
      check_base;
      lay_out_pyramid;
      check_pyramid;
      check_candidates;
      check_ranked;
      check_histograms;
      check_keypoints;
      lay_out_cells;
      check_descriptors;
    end
  endtask
endmodule
