import { mkdirSync, readFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { Effort } from '../../../shared/models.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { attempt } from '../../system/attempt.ts'
import { withLock } from '../../system/file-lock.ts'
import { keyIn, seal, unseal } from '../../system/sealing.ts'

/** Times are in milliseconds. */
const Tokens = z.object({ access: z.string(), refresh: z.string(), refreshAt: z.number(), expiresAt: z.number() })
export type Tokens = z.infer<typeof Tokens>

/** OpenAI issues a client id for each account and workspace. Whose it is, is known once an ID token has proved it. */
const Account = z.object({ clientId: z.string(), subject: z.string().nullable(), email: z.string().nullable() })
export type Account = z.infer<typeof Account>

const PlanModel = z.object({
  name: z.string(),
  title: z.string().optional(),
  window: z.int().optional(),
  efforts: z.array(Effort).optional(),
  seesImages: z.boolean(),
})
export type PlanModel = z.infer<typeof PlanModel>

const SignInRecord = z.object({
  /** The latest first. */
  accounts: z.array(Account).default([]),
  /** Those of the first account. */
  tokens: Tokens.nullable().default(null),
  /** As last listed. */
  models: z.array(PlanModel).default([]),
  noticed: z.boolean().default(false),
})
export type SignInRecord = z.infer<typeof SignInRecord>

async function save(file: string, text: string): Promise<void> {
  const { default: writeAtomically } = await import('write-file-atomic')
  try {
    mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
    writeAtomically.sync(file, text, { mode: 0o600 })
  } catch (error) {
    throw new Refusal(`Cannot save ${file}: ${messageOf(error)}`)
  }
}

/**
 * The sign-in, which all of the home's processes share. The command line has no keychain, so it is a private file. It is
 * sealed, so that a command outside the sandbox which prints or searches it shows no token.
 */
export function openRecord(warrantHome: WarrantHome, name: string) {
  const folder = warrantHome.file('chatgpt')
  const file = path.join(folder, name)
  const locked = <Result>(work: () => Promise<Result>) => withLock(warrantHome.file('locks/chatgpt'), work)

  /** One that is damaged, or was copied without its key, counts as signed out. */
  function read(): SignInRecord {
    const text = attempt(() => readFileSync(file, 'utf8'))
    return (text && attempt(() => SignInRecord.parse(unseal(keyIn(folder), text)))) || SignInRecord.parse({})
  }

  /** No other change, in any process, comes between the reading and the writing. Null changes nothing. */
  const change = (decide: (now: SignInRecord) => Promise<Partial<SignInRecord> | null> | Partial<SignInRecord>) =>
    locked(async () => {
      const now = read()
      const changes = await decide(now)
      if (changes) await save(file, seal(keyIn(folder), { ...now, ...changes }))
      return { ...now, ...changes }
    })

  /** Outside the record's folder, so that a machine which gets a copy of that keeps its own. */
  const hostId = () =>
    locked(async () => {
      const idFile = warrantHome.file('host-id')
      const known = attempt(() => readFileSync(idFile, 'utf8').trim())
      const id = known || `urn:uuid:${crypto.randomUUID()}`
      if (!known) await save(idFile, id)
      return id
    })

  return { read, change, hostId }
}
