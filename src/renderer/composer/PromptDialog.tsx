import { useState } from 'react'
import type { McpPrompt } from '../../shared/mcp.ts'
import { Button } from '../ui/Button.tsx'
import { Field } from '../ui/Field.tsx'
import { Form } from '../ui/Form.tsx'
import { Modal } from '../ui/Modal.tsx'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'

interface Props {
  prompt: McpPrompt
  onFilled: (values: Record<string, string>) => Promise<void>
  onClose: () => void
}

/** Asks for the arguments of an MCP server's prompt. */
export function PromptDialog({ prompt, onFilled, onClose }: Props) {
  const [values, setValues] = useState(new Map<string, string>())
  const { busy, problem, run } = useAction()
  const fill = () => onFilled(Object.fromEntries([...values].filter(([, value]) => value !== ''))).then(onClose)
  return (
    <Modal title={`/${prompt.server}:${prompt.name}`} onClose={onClose}>
      <Form onSubmit={() => run(fill)}>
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
        <Problem message={problem} />
        <div className="modal-actions row">
          <Button onClick={onClose}>Cancel</Button>
          <Button look="primary" type="submit" disabled={busy}>
            Put in the message
          </Button>
        </div>
      </Form>
    </Modal>
  )
}
