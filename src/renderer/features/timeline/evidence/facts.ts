import type { AllowedBy, ItemBody } from '../../../../shared/items.ts'

const allowances: Record<AllowedBy, string> = {
  mode: 'allowed by the mode',
  user: 'allowed by you',
  rule: 'allowed by a rule',
}

const BY_MODEL = 'Asked by the model'

/** Who asked for an action and who let it happen. Null for what is only said, and not done. */
export function factsOf(body: ItemBody): string[] | null {
  switch (body.type) {
    case 'command_execution':
      return [
        body.askedBy === 'warrant' ? 'Asked by Warrant' : BY_MODEL,
        allowances[body.allowedBy],
        body.sandboxed ? 'sandboxed' : 'not sandboxed',
      ]
    case 'file_change':
    case 'mcp_tool_call':
      return [BY_MODEL, allowances[body.allowedBy]]
    case 'command_input':
    case 'image_view':
    case 'exploration':
    case 'web_search':
    case 'web_fetch':
    case 'note':
    case 'child_agent':
      return [BY_MODEL]
    case 'tool_error':
      return [BY_MODEL, 'refused']
    case 'landing':
      return [body.child ? BY_MODEL : 'Asked by you']
    case 'approval':
      return []
    default:
      return null
  }
}
