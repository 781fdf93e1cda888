import { parse } from 'smol-toml'
import { expect, test } from 'vitest'
import { hidesVariable, refuseUnenforceable, takenBy } from './restrictions.ts'

test.for([
  ['sandbox_mode = "workspace-write"\napproval_policy = "on-request"', ''],
  ['default_permissions = ":read-only"', 'writing'],
  ['projects."/p".trust_level = "untrusted"', 'unasked'],
  ['approval_policy = "never"', 'escalation folders hosts'],
  ['approval_policy = "never"\nsandbox_mode = "danger-full-access"', ''],
  ['approval_policy.granular = { sandbox_approval = true, mcp_elicitations = false }', 'forms'],
  ['sandbox_workspace_write.network_access = false\ntools.web_search = false', 'network search'],
  ['default_permissions = "own"\nsandbox_mode = "workspace-write"', ''],
  ['features.hooks = false\n[[hooks.PreToolUse]]', ''],
])('%j takes away %j', ([toml, taken]) => {
  refuseUnenforceable(parse(toml), 'f')
  expect(Object.keys(takenBy(parse(toml), 'f', '/p')).join(' ')).toBe(taken)
})

test.for([
  ['default_permissions = "own"', 'permissions "own"'],
  ['[[hooks.PreToolUse]]', 'PreToolUse hook'],
  ['features.network_proxy.domains."a.test" = "deny"', 'denies hosts'],
])('%j cannot be enforced, and is refused', ([toml, cause]) => {
  expect(() => refuseUnenforceable(parse(toml), 'f')).toThrow(cause)
})

test.for([
  [{ inherit: 'none' }, 'PATH'],
  [{ inherit: 'core' }, 'PATH HOME'],
  [{ exclude: ['aws_*'], ignore_default_excludes: false }, 'PATH HOME'],
  [{ filters: { 'A?S_*': 'include' } }, 'PATH AWS_REGION'],
])('under %j commands keep %s', ([policy, kept]) => {
  const names = ['PATH', 'HOME', 'AWS_REGION', 'MONKEY']
  expect(names.filter((name) => !hidesVariable({ shell_environment_policy: policy }, name)).join(' ')).toBe(kept)
})
