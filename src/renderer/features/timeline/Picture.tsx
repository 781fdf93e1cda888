import { useState } from 'react'
import { useAnswer } from '../../connection/answer.ts'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Problem.tsx'

interface Props {
  name: string
  /** Gives a data URL. */
  read: () => Promise<string>
}

/** Its frame has its height before the picture has come, so that no row moves when it does. */
export function Picture({ name, read }: Props) {
  const { value: source, problem } = useAnswer(name, read)
  const [large, setLarge] = useState(false)
  return (
    <div className="picture">
      {source && (
        <button type="button" title="Enlarge" onClick={() => setLarge(true)}>
          <img src={source} alt={name} />
        </button>
      )}
      <Problem message={problem} />
      {large && (
        <Modal title={name} wide onClose={() => setLarge(false)}>
          <img className="picture-large" src={source} alt={name} />
        </Modal>
      )}
    </div>
  )
}
