import { Image } from 'lucide-react'
import { useEffect, useState } from 'react'
import { messageOf } from '../../shared/errors.ts'
import type { ItemId } from '../../shared/ids.ts'
import { call } from '../connection/engine.ts'
import { Problem } from '../ui/Problem.tsx'
import { Literal } from '../ui/Revealed.tsx'
import { Step } from './Step.tsx'

interface Props {
  itemId: ItemId
  path: string
}

function Picture({ itemId, path }: Props) {
  const [source, setSource] = useState<string>()
  const [problem, setProblem] = useState<string | null>(null)
  useEffect(() => {
    call('image/read', { itemId }).then(setSource, (error: unknown) => setProblem(messageOf(error)))
  }, [itemId])
  return source ? <img className="step-image" src={source} alt={path} /> : <Problem message={problem} />
}

export function ImageStep({ itemId, path }: Props) {
  return (
    <Step
      label="Image"
      icon={<Image className="soft" />}
      summary={<Literal text={path} clip />}
      note="viewed"
      openByDefault
      details={<Picture itemId={itemId} path={path} />}
    />
  )
}
