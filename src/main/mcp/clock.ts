/** A time limit that stands still while the user is being asked. */
export class Clock {
  readonly #onTimeout: () => void
  #pauses = 0
  #stopped = false
  #leftMs: number
  #since = 0
  #timer: NodeJS.Timeout | undefined

  constructor(seconds: number, onTimeout: () => void) {
    this.#leftMs = seconds * 1000
    this.#onTimeout = onTimeout
    this.#run()
  }

  get paused(): boolean {
    return this.#pauses > 0
  }

  #run(): void {
    this.#since = performance.now()
    this.#timer = setTimeout(this.#onTimeout, this.#leftMs)
  }

  pauseUntil(answered: Promise<unknown>): void {
    if (this.#pauses++ === 0) {
      clearTimeout(this.#timer)
      this.#leftMs = Math.max(1, this.#leftMs - (performance.now() - this.#since))
    }
    const resume = (): void => {
      if (--this.#pauses === 0 && !this.#stopped) this.#run()
    }
    answered.then(resume, resume)
  }

  stop(): void {
    this.#stopped = true
    clearTimeout(this.#timer)
  }
}
