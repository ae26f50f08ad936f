package engine

import "time"

// Turns stands in for Start. Each call of turn takes one, after waiting for mail
// if asked to, and returns how long the loop would then rest.
func (e *Engine) Turns() (turn func(await bool) time.Duration) {
	l := newLoop(e)
	return func(await bool) time.Duration {
		if await {
			<-e.inbox.signal
		}
		rest, _, _ := l.step()
		return rest
	}
}
