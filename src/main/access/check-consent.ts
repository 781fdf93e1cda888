import * as z from 'zod'
import type { ProjectId } from '../../shared/ids.ts'
import type { Store } from '../store/store.ts'

const SUBJECT = 'checks'

interface CheckAnswer {
  allowed: boolean
  /** The commands that it was about, each with where it runs. */
  checks: string[]
}

/** The user's answer, for a whole project, on whether Warrant may run its checks where a command needs approval. */
export function checkConsent({ consents }: Store, projectId: ProjectId) {
  return {
    get(): CheckAnswer | null {
      const consent = consents.get(projectId, SUBJECT)
      return consent ? { allowed: consent.given, checks: z.array(z.string()).parse(JSON.parse(consent.content)) } : null
    },
    save: ({ allowed, checks }: CheckAnswer): void =>
      consents.save(projectId, SUBJECT, { digest: '', given: allowed, content: JSON.stringify(checks) }),
    forget: (): void => consents.remove(projectId, SUBJECT),
  }
}
