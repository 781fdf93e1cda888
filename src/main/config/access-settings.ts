import * as z from 'zod'

export const SandboxMode = z.enum(['read-only', 'workspace-write', 'danger-full-access'])
export type SandboxMode = z.infer<typeof SandboxMode>

export const ApprovalPolicy = z.enum(['untrusted', 'on-failure', 'on-request', 'never'])

const flag = z.boolean().optional()
const patterns = z.array(z.string()).optional()
const switches = z.record(z.string(), z.boolean()).optional()
/** Of these Warrant reads a few switches, and Codex has many other values. */
const mixed = z.record(z.string(), z.unknown()).optional()

/** Codex's keys for what the agent may do. A value that cannot be read is a fault, since it may be meant to narrow. */
export const AccessSettings = z.looseObject({
  sandbox_mode: SandboxMode.optional(),
  approval_policy: z
    .union(
      [ApprovalPolicy, z.strictObject({ granular: switches, reject: switches })],
      `must be ${ApprovalPolicy.options.map((each) => `"${each}"`).join(', ')} or a table "granular"`,
    )
    .optional(),
  sandbox_workspace_write: z.looseObject({ network_access: flag, writable_roots: patterns }).optional(),
  default_permissions: z.string().optional(),
  shell_environment_policy: z
    .looseObject({
      inherit: z.enum(['all', 'core', 'none']).optional(),
      ignore_default_excludes: flag,
      exclude: patterns,
      include_only: patterns,
      filters: z.record(z.string(), z.enum(['include', 'exclude'])).optional(),
      set: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
  web_search: z
    .preprocess(
      (value) => (value === 'indexed' || value === true ? 'cached' : value === false ? 'disabled' : value),
      z.enum(['disabled', 'cached', 'live']),
    )
    .optional(),
  projects: z.record(z.string(), z.looseObject({ trust_level: z.string().optional() })).optional(),
  features: mixed,
  tools: mixed,
  agents: mixed,
  hooks: mixed,
})
export type AccessSettings = z.infer<typeof AccessSettings>
