package engine

import "fmt"

// promise is an invariant of the simulation.
type promise string

const (
	acceptedIsStored     promise = "accepted means stored"
	eventsCountOnce      promise = "an event takes effect once"
	changesAreWhole      promise = "a change is committed whole"
	workFollowsCommit    promise = "work starts only after its commit"
	callsKeepTheirKey    promise = "a call keeps one key and one request"
	doneIsNotRepeated    promise = "a finished call is never made again"
	doubtIsNotRepeated   promise = "a message that may have gone out is not sent again"
	onlyClaimsReport     promise = "only the holder of a claim reports its result"
	runsKeepTheirVersion promise = "a run starts on the latest version and keeps it"
	movesAreLegal        promise = "every transition is legal"
	noZombies            promise = "an unfinished run waits for something"
	troubleStays         promise = "trouble delays only its own work"
	deadNodesAreRelieved promise = "a dead node's calls are taken over"
	actsAreAudited       promise = "each act of a person is audited once"
	secretsStayOut       promise = "secrets are never stored"
	dataIsUnchanged      promise = "data passes unchanged"
	tasksAreDerived      promise = "the task index equals what the records derive"
	everythingEnds       promise = "once faults stop, everything ends or waits for a person"
	nothingPanics        promise = "nothing panics"
)

type violation struct {
	promise promise
	detail  string
}

func (s *simulation) violate(p promise, format string, args ...any) {
	if s.failure == nil {
		s.failure = &violation{p, fmt.Sprintf(format, args...)}
	}
}
