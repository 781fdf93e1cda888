import { useState } from 'react'
import type { McpPrompt } from '../../../shared/mcp.ts'
import { Confirm } from '../../ui/Confirm.tsx'
import { Field } from '../../ui/Field.tsx'

interface Props {
  prompt: McpPrompt
  onFilled: (values: Record<string, string>) => Promise<void>
  onClose: () => void
}

/** Asks for the arguments of an MCP server's prompt. */
export function PromptDialog({ prompt, onFilled, onClose }: Props) {
  const [values, setValues] = useState(new Map<string, string>())
  const fill = () => onFilled(Object.fromEntries([...values].filter(([, value]) => value !== '')))
  return (
    <Confirm title={`/${prompt.server}:${prompt.name}`} verb="Put in the message" onConfirm={fill} onClose={onClose}>
      {prompt.description && <p className="soft prose">{prompt.description}</p>}
      {prompt.arguments.map(({ name, description, required }) => (
        <Field
          key={name}
          label={name}
          hint={description}
          required={required}
          placeholder={required ? undefined : 'Optional'}
          value={values.get(name) ?? ''}
          onChange={(value) => setValues(new Map(values).set(name, value))}
        />
      ))}
    </Confirm>
  )
}
