import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../system/environment.ts'

const MOCK = 'WARRANT_CHATGPT_MOCK_PORT'

export interface Service {
  issuer: string
  baseUrl: string
  /** The file of the tokens that this service issued, which are sent to no other. */
  record: string
  /** Names the user's proxy. */
  environment: Environment
}

/** OpenAI's, which no setting moves. A test's mock is on loopback, and has a sign-in of its own. */
export function serviceIn(environment: Environment): Service {
  const port = environment[MOCK]
  if (!port)
    return { issuer: 'https://auth.openai.com', baseUrl: 'https://api.openai.com/v1', record: 'sign-in', environment }
  if (!/^\d{1,5}$/.test(port)) throw new Refusal(`${MOCK} must be a port's number. It is only for tests: unset it.`)
  const issuer = `http://127.0.0.1:${port}`
  return { issuer, baseUrl: `${issuer}/v1`, record: `mock-${port}`, environment }
}
