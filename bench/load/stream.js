import { setTimeout as sleep } from 'node:timers/promises'

/** Fifty words a second, as a hosted model writes. */
const WORD_MS = 20

/** Streams a message a word at a time, for as long as the client listens. */
export async function stream(reply, words) {
  const message = reply.message()
  for (const word of words) {
    if (!reply.open) return
    message.write(word)
    await sleep(WORD_MS)
  }
  message.close()
}
