import * as z from 'zod'
import { method, nothing } from './method.ts'

/** The provider that stands for the user's ChatGPT plan. */
export const CHATGPT = 'chatgpt'
export const USAGE_PAGE = 'https://chatgpt.com/settings/usage'
export const PLAN_NOTICE =
  'Work with the plan’s models counts towards its usage. You can see and limit Warrant’s share in ChatGPT’s settings.'

export const ChatGptStatus = z.object({
  /** Those that were ever signed in to here, the latest first. `id` is the registration's. */
  accounts: z.array(z.object({ id: z.string(), email: z.string().nullable() })),
  /** To the first of `accounts`. */
  signedIn: z.boolean(),
  /** What ChatGPT calls each of the plan's models. */
  titles: z.array(z.object({ name: z.string(), title: z.string() })),
  /** The user has yet to be told, once, what the sign-in means. */
  notice: z.boolean(),
  /** The page on which a sign-in waits for the user. */
  page: z.string().nullable(),
  /** What went wrong in this process's latest sign-in or sign-out. */
  problem: z.string().nullable(),
})
export type ChatGptStatus = z.infer<typeof ChatGptStatus>

export const chatGptMethods = {
  /**
   * Returns the page to open. `account` is the id of an earlier one, or null for a new one. The plan becomes the default
   * model if there is none, or with `asDefault`. `port` is where the browser comes back to.
   */
  'chatgpt/signIn': method(
    {
      account: z.string().max(256).nullable(),
      asDefault: z.boolean().optional(),
      port: z.int().min(0).max(65_535).optional(),
    },
    z.string(),
  ),
  /** Answers once no sign-in waits, or its problem is another than the `known` one. */
  'chatgpt/wait': method({ known: z.string().nullable() }, ChatGptStatus),
  'chatgpt/cancel': method({}, nothing),
  /** Forgets the tokens, even if OpenAI cannot be told: `problem` then says so. */
  'chatgpt/signOut': method({}, ChatGptStatus),
  'chatgpt/noticed': method({}, nothing),
}
