import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'

/** Checked here too, because the socket closes on a frame far past the limit instead of answering it. */
export function checkSize(text: string): void {
  if (new Blob([text]).size > limits.message) {
    throw new Refusal(`A message can hold ${formatSize(limits.message)}. Put the text in a file and name that.`)
  }
}
