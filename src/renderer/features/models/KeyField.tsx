import type { ComponentProps } from 'react'
import type { Setup } from '../../../shared/setup.ts'
import { useApp } from '../../state/appState.ts'
import { Field } from '../../ui/Field.tsx'

const storageHints: Record<Setup['keyStorage'], string> = {
  keychain: 'A typed key is kept in the system’s keychain.',
  memory: 'A typed key is kept in memory, only until Warrant ends.',
}

type Props = Pick<ComponentProps<typeof Field>, 'placeholder' | 'problem' | 'value' | 'onChange'>

export function KeyField(props: Props) {
  const keyStorage = useApp(({ setup }) => setup.keyStorage)
  return <Field label="API key" type="password" hint={storageHints[keyStorage]} {...props} />
}
