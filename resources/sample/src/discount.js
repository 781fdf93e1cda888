/** The price in whole cents after taking off a percentage. */
export function discounted(cents, percent) {
  if (percent < 0 || percent > 100) {
    throw new RangeError('A discount is between 0 and 100 percent.')
  }
  return Math.floor((cents * (100 - percent)) / 100)
}
