const KEY = 'token'

const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get(KEY)

/** Moves the token from the address to this tab's storage, where it outlasts a reload and shows in no screenshot. */
export function takeToken(): string {
  const token = tokenInAddress()
  if (token !== null) {
    sessionStorage.setItem(KEY, token)
    history.replaceState(null, '', location.pathname)
  }
  // Pasting a restarted server's address changes only the fragment, which loads nothing by itself.
  addEventListener('hashchange', () => {
    if (tokenInAddress() !== null) location.reload()
  })
  return sessionStorage.getItem(KEY) ?? ''
}
