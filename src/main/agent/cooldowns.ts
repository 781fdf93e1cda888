export interface Cooldown {
  until: number
  cause: string
  /** The thread that met the limit. */
  by: string
}

/** By server, the wait that a rate limit has imposed. It holds for every thread, so that they back off together. */
export class Cooldowns {
  readonly #latest = new Map<string, Cooldown>()

  impose(server: string, cooldown: Cooldown): void {
    if (cooldown.until > (this.#latest.get(server)?.until ?? 0)) this.#latest.set(server, cooldown)
  }

  of(server: string): Cooldown | null {
    const cooldown = this.#latest.get(server)
    return cooldown && cooldown.until > Date.now() ? cooldown : null
  }
}
