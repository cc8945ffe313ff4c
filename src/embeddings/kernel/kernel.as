// The search kernel, in AssemblyScript. `npm run build:kernel` compiles it. `vectors.ts` lays out its memory.
//
// Beside its int8 values, each row has one bit a dimension: whether it is above that dimension's mean. The
// bits are stored by dimension, in planes, so one register holds a dimension of 128 rows: a block. A search
// reads only the planes in which its query stands out, and counts for each row in how many it agrees. The
// counts are held the same way, one register for each of their eight bits. Only the rows with the highest
// counts are then scored.

const BLOCK_ROWS: usize = 128;
const COUNT_BITS: usize = 8;

/** The sum of a register's four lanes. */
@inline function total(lanes: v128): f32 {
  const pairs = f32x4.add(lanes, v128.shuffle<f32>(lanes, lanes, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

/** Four values from `at` as floats. They are stored as such if `exact`, and otherwise as int8. */
@inline function floatsAt(at: usize, exact: bool): v128 {
  if (exact) return v128.load(at);
  return f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(i16x8.extend_low_i8x16_s(v128.load32_zero(at))));
}

/** Stores for each of 32 rows what brings it to length 1. */
export function measure(values: usize, rowBytes: usize, exact: bool, scales: usize): void {
  for (let row: usize = 0; row < 32; row++) {
    const start = values + row * rowBytes;
    let squares = f32x4.splat(0);
    for (let at = start; at < start + rowBytes; at += 16) {
      const part = v128.load(at);
      squares = f32x4.add(squares, exact ? f32x4.mul(part, part) : f32x4.convert_i32x4_s(squaresOf(part)));
    }
    store<f32>(scales + row * 4, 1 / sqrt(total(squares)));
  }
}

@inline function squaresOf(bytes: v128): v128 {
  const low = i16x8.extend_low_i8x16_s(bytes);
  const high = i16x8.extend_high_i8x16_s(bytes);
  return i32x4.add(i32x4.dot_i16x8_s(low, low), i32x4.dot_i16x8_s(high, high));
}

/** Writes the bits of 32 rows into each plane. */
export function slice(values: usize, dimensions: usize, scales: usize, means: usize, planes: usize, stride: usize): void {
  for (let dimension: usize = 0; dimension < dimensions; dimension += 4) {
    const mean = v128.load(means + dimension * 4);
    let bits = i32x4.splat(0);
    for (let row: isize = 31; row >= 0; row--) {
      const value = f32x4.mul(floatsAt(values + row * dimensions + dimension, false), v128.load32_splat(scales + row * 4));
      bits = i32x4.sub(i32x4.shl(bits, 1), f32x4.gt(value, mean)); // true is -1
    }
    const plane = planes + dimension * stride;
    v128.store32_lane(plane, bits, 0);
    v128.store32_lane(plane + stride, bits, 1);
    v128.store32_lane(plane + 2 * stride, bits, 2);
    v128.store32_lane(plane + 3 * stride, bits, 3);
  }
}

// Adding three bits gives a sum and a carry, here for 128 rows at once.
@inline function sum(a: v128, b: v128, c: v128): v128 {
  return v128.xor(v128.xor(a, b), c);
}

@inline function carry(a: v128, b: v128, c: v128): v128 {
  return v128.or(v128.and(a, b), v128.and(v128.xor(a, b), c));
}

/**
 * Counts, for each row of `blocks` blocks, 127 + the picked planes in which it is above the mean with the
 * query - those in which it is above the mean and the query below. `picks` lists the offsets of `half`
 * planes of the second kind and then `half` of the first; `half` is a multiple of 8, and under 128.
 * Writes each block's counts and its highest count among live rows. Returns the highest of those.
 */
export function count(planes: usize, blocks: usize, picks: usize, half: usize, live: usize, counts: usize, highs: usize): u32 {
  const end = counts + blocks * COUNT_BITS * 16;
  memory.fill(counts, 0, end - counts);
  for (let pick = picks; pick < picks + half * 8; pick += 32) {
    // Turning the low seven bits over makes n into 127 - n.
    if (pick == picks + half * 4) {
      for (let block = counts; block < end; block += COUNT_BITS * 16) {
        for (let at = block; at < block + 7 * 16; at += 16) v128.store(at, v128.not(v128.load(at)));
      }
    }
    addEight(planes, pick, counts, end);
  }

  let highest: u32 = 0;
  for (let block: usize = 0; block < blocks; block++) {
    const high = highestIn(counts + block * COUNT_BITS * 16, v128.load(live + block * 16));
    store<u8>(highs + block, high);
    highest = max(highest, high);
  }
  return highest;
}

/** Adds the bits of eight planes to the counts. Each is read from start to end, which the processor foresees. */
function addEight(planes: usize, picks: usize, counts: usize, end: usize): void {
  const p0 = load<u32>(picks, 0), p1 = load<u32>(picks, 4), p2 = load<u32>(picks, 8), p3 = load<u32>(picks, 12);
  const p4 = load<u32>(picks, 16), p5 = load<u32>(picks, 20), p6 = load<u32>(picks, 24), p7 = load<u32>(picks, 28);
  for (let at = planes; counts < end; at += 16, counts += COUNT_BITS * 16) {
    let ones = v128.load(counts, 0), twos = v128.load(counts, 16);
    // Eight planes make four carries of two, those two of four, and those one of eight.
    let a = v128.load(at + p0), b = v128.load(at + p1);
    let first = carry(a, b, ones);
    ones = sum(a, b, ones);
    a = v128.load(at + p2), b = v128.load(at + p3);
    let second = carry(a, b, ones);
    ones = sum(a, b, ones);
    const four = carry(first, second, twos);
    twos = sum(first, second, twos);

    a = v128.load(at + p4), b = v128.load(at + p5);
    first = carry(a, b, ones);
    ones = sum(a, b, ones);
    a = v128.load(at + p6), b = v128.load(at + p7);
    second = carry(a, b, ones);
    const otherFour = carry(first, second, twos), fours = v128.load(counts, 32);
    v128.store(counts, sum(a, b, ones), 0);
    v128.store(counts, sum(first, second, twos), 16);
    v128.store(counts, sum(four, otherFour, fours), 32);
    const eight = carry(four, otherFour, fours);
    increment(counts + 112, increment(counts + 96, increment(counts + 80, increment(counts + 64, increment(counts + 48, eight)))));
  }
}

/** Adds one bit to one digit of 128 counts, and returns the carry. */
@inline function increment(digit: usize, bits: v128): v128 {
  const before = v128.load(digit);
  v128.store(digit, v128.xor(before, bits));
  return v128.and(before, bits);
}

/** From the top bit down, keeps the rows that have it, if any has. */
@inline function highestIn(counts: usize, rows: v128): u32 {
  let high: u32 = 0;
  for (let bit: isize = COUNT_BITS - 1; bit >= 0; bit--) {
    const having = v128.and(rows, v128.load(counts + bit * 16));
    const any = <u32>v128.any_true(having);
    rows = v128.or(having, v128.and(rows, i32x4.splat(any - 1)));
    high = high * 2 + any;
  }
  return high;
}

/** Appends to `out` the numbers of a segment's live rows whose count is `level`. Returns where they end. */
export function collect(level: u32, live: usize, counts: usize, highs: usize, firstRow: u32, out: usize): usize {
  let reaching: u64 = 0;
  for (let part: usize = 0; part < 64; part += 16) {
    reaching |= <u64>i8x16.bitmask(i8x16.ge_u(v128.load(highs + part), i8x16.splat(<i8>level))) << part;
  }
  for (; reaching; reaching &= reaching - 1) {
    const block = <usize>ctz(reaching);
    let rows = v128.load(live + block * 16);
    for (let bit: u32 = 0; bit < <u32>COUNT_BITS; bit++) {
      const flip = i32x4.splat(((level >> bit) & 1) - 1);
      rows = v128.and(rows, v128.xor(v128.load(counts + (block * COUNT_BITS + bit) * 16), flip));
    }
    const row = firstRow + <u32>(block * BLOCK_ROWS);
    out = list(i64x2.extract_lane(rows, 1), row + 64, list(i64x2.extract_lane(rows, 0), row, out));
  }
  return out;
}

@inline function list(bits: u64, firstRow: u32, out: usize): usize {
  for (; bits; bits &= bits - 1, out += 4) store<u32>(out, firstRow + <u32>ctz(bits));
  return out;
}

/**
 * Writes the product of `query` with each of `length` rows, at length 1. `places` has the address of each
 * row's values and of its scale. The query is of floats if `exact`, and otherwise of int16.
 */
export function score(places: usize, length: usize, rowBytes: usize, exact: bool, query: usize, scores: usize): void {
  for (let start: usize = 0; start < length; start += 32) {
    const end = min(start + 32, length);
    // WebAssembly has no prefetch. Touching the rows first lets their loads from memory overlap.
    let touched = 0;
    for (let index = start; index < end && !exact; index++) {
      const values = load<u32>(places + index * 8);
      touched |= load<u8>(load<u32>(places + index * 8, 4));
      for (let at: usize = 0; at < rowBytes; at += 64) touched |= load<u8>(values + at);
    }
    store<i32>(scores + start * 4, touched);

    for (let index = start; index < end; index++) {
      const values = load<u32>(places + index * 8);
      const product = exact ? floatProduct(values, rowBytes, query) : byteProduct(values, rowBytes, query);
      store<f32>(scores + index * 4, product * load<f32>(load<u32>(places + index * 8, 4)));
    }
  }
}

@inline function floatProduct(values: usize, rowBytes: usize, query: usize): f32 {
  let even = f32x4.splat(0), odd = even;
  for (let at: usize = 0; at < rowBytes; at += 32) {
    even = f32x4.add(even, f32x4.mul(v128.load(values + at), v128.load(query + at)));
    odd = f32x4.add(odd, f32x4.mul(v128.load(values + at, 16), v128.load(query + at, 16)));
  }
  return total(f32x4.add(even, odd));
}

@inline function byteProduct(values: usize, rowBytes: usize, query: usize): f32 {
  let sums = i32x4.splat(0);
  for (const end = values + rowBytes; values < end; values += 16, query += 32) {
    const low = i32x4.dot_i16x8_s(v128.load8x8_s(values), v128.load(query));
    const high = i32x4.dot_i16x8_s(v128.load8x8_s(values, 8), v128.load(query, 16));
    sums = i32x4.add(sums, i32x4.add(low, high));
  }
  return total(f32x4.convert_i32x4_s(sums));
}
