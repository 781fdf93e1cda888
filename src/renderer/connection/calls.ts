import { useEffect, useEffectEvent, useState } from 'react'
import { create } from 'zustand'
import { FieldRefusal, messageOf, Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { type Method, methods, type Params, type Result } from '../../shared/methods.ts'
import { transport } from './engine.ts'
import { catchUp } from './typing.ts'

const schemas: { [Name in Method]: { result: { parse(value: unknown): Result<Name> } } } = methods

/** For a call at each keystroke, whose reply must not let held news through. */
export const callQuietly = <Name extends Method>(method: Name, params: Params<Name>) => transport.call(method, params)

export async function call<Name extends Method>(method: Name, params: Params<Name>): Promise<Result<Name>> {
  const reply = await transport.call(method, params)
  // The caller may count on the events that came before the reply.
  catchUp()
  if (!reply.ok) throw reply.field ? new FieldRefusal(reply.field, reply.error) : new Refusal(reply.error)
  return schemas[method].result.parse(reply.value)
}

export const useLatestProblem = create<string | null>(() => null)

export function showProblem(message: string | null): void {
  useLatestProblem.setState(message, true)
}

/** For an action that has no form of its own to show a failure at. */
export function showFailure(action: Promise<unknown>): void {
  action.catch((error: unknown) => showProblem(messageOf(error)))
}

/** For an action on something that the user was shown, which a refusal proves to be out of date. */
export function refreshOnFailure<Value>(action: Promise<Value>, refresh: () => void): Promise<Value> {
  action.catch(refresh)
  return action
}

/** For an action whose failure is shown where the user asked for it. `field` is the one that it concerns. */
export function useAction() {
  const [busy, setBusy] = useState(false)
  const [failure, setFailure] = useState<{ error: unknown } | null>(null)

  function run(action: () => Promise<unknown>): void {
    setBusy(true)
    setFailure(null)
    void action()
      .catch((error: unknown) => setFailure({ error }))
      .finally(() => setBusy(false))
  }

  const field = failure?.error instanceof FieldRefusal ? failure.error.field : null
  return { busy, problem: failure && messageOf(failure.error), field, run }
}

interface Answer<Value> {
  key: string
  value?: Value
  problem?: string
  /** The last value that came, whatever has failed since. */
  known?: Value
}

/** Asks whenever the subject changes, or on `again`. `latest` keeps the earlier value until the new answer is there. */
export function useAnswer<Value>(subject: string, ask: () => Promise<Value>) {
  const [round, setRound] = useState(0)
  const key = `${round} ${subject}`
  const [answer, setAnswer] = useState<Answer<Value>>()
  const askNow = useEffectEvent(ask)
  useEffect(() => {
    let wanted = true
    askNow().then(
      (value) => wanted && setAnswer({ key, value, known: value }),
      (error: unknown) => wanted && setAnswer((last) => ({ key, problem: messageOf(error), known: last?.known })),
    )
    return () => void (wanted = false)
  }, [key])
  const current = answer?.key === key ? answer : undefined
  return {
    waiting: !current,
    value: current?.value,
    problem: current?.problem ?? null,
    latest: answer?.value,
    known: answer?.known,
    again: () => setRound((last) => last + 1),
  }
}

/** `useAnswer` for one call, which is made again when its parameters or `version` change. Null parameters ask nothing. */
export function useCall<Name extends Method>(method: Name, params: Params<Name> | null, version?: unknown) {
  return useAnswer(JSON.stringify([params, version]), async () => (params ? call(method, params) : undefined))
}

/** Checked here too, because the socket closes on a frame far past the limit instead of answering it. */
export function checkSize(text: string): void {
  if (new Blob([text]).size > limits.message) {
    throw new Refusal(`A message can hold ${formatSize(limits.message)}. Put the text in a file and name that.`)
  }
}
