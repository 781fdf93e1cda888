export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]
export const median = (values) => quantile(values, 0.5)
export const megabytes = (bytes) => bytes / 2 ** 20
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

const format = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 3,
  roundingPriority: 'morePrecision',
  maximumFractionDigits: 0,
})

/** Prints a figure, beside the most that it may be. A miss is marked, and is no error: the machine may be busy. */
export function figure(name, value, unit = '', most) {
  const target = most === undefined ? '' : `at most ${format.format(most)} ${unit}`.padEnd(22)
  const shown = `${format.format(Math.round(value * 100) / 100).padStart(9)} ${unit}`.padEnd(16)
  console.log(`  ${name.padEnd(58)}${shown}${target}${value > most ? 'MISSED' : ''}`.trimEnd())
}

export function loopFigures({ p99, max }) {
  figure('engine’s event loop: delay, 99th percentile', p99, 'ms', 50)
  figure('engine’s event loop: longest delay', max, 'ms')
}

/** The command line's size, which lets a benchmark be tried small. */
export function sizeArgument(fallback, usage) {
  const size = Number(process.argv[2] ?? fallback)
  if (!(size > 0 && Number.isFinite(size))) throw new Error(`Usage: ${usage}`)
  return size
}

/** Mulberry32: the same numbers in [0, 1) for the same seed. */
export function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
}
