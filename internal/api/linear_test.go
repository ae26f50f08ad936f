package api_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"baton.example/baton/internal/api"
)

const gateMachine = `
kind: machine
name: gate
states: {shut: {}, open: {}}
transitions:
  - {from: start, event: build, to: shut, set: {n: 0}}
  - {from: shut, event: open, to: open, set: {n: "${data.n + 1}"}}
  - {from: open, event: shut, to: shut, set: {n: "${data.n + 1}"}}
  - {from: any, event: tick, set: {n: "${data.n + 1}"}}
`

// gate is the state of an entity, and also an answer about one. A rejection has no data.
type gate struct {
	State string
	Data  struct{ N int }
}

// gateModel takes an event's type, or "" to read.
var gateModel = porcupine.Model{
	Init: func() any { return gate{State: "shut"} },
	Step: func(state, input, output any) (bool, any) {
		g := state.(gate)
		switch input {
		case "":
		case g.State:
			return output == gate{State: g.State}, g
		case "tick":
			g.Data.N++
		default:
			g.State, g.Data.N = input.(string), g.Data.N+1
		}
		return output == g, g
	},
}

func (c client) pushGate(key, event string) (answer gate) {
	line, body := "GET machines/gate/"+key+"?limit=1", ""
	if event != "" {
		line, body = "POST machines/gate/"+key, `{"type": "`+event+`"}`
	}
	if r := c.do(line, body); json.Unmarshal([]byte(r.body), &answer) != nil || r.status != 200 && r.status != 409 {
		c.Errorf("%s: %d %s", line, r.status, r.body)
	}
	return answer
}

func TestEntitiesUnderContention(t *testing.T) {
	onTwoNodes(t, func(a, b client) {
		a.save(gateMachine)
		a.run("histories are linearizable", func(c client) {
			c.pushGate("1", "build")
			start := time.Now()
			history := slices.Concat(atOnce(8, a, b, func(c client, id int) (ops []porcupine.Operation) {
				random := rand.New(rand.NewPCG(1, uint64(id)))
				for range 30 {
					event := []string{"", "open", "shut", "tick"}[random.IntN(4)]
					op := porcupine.Operation{ClientId: id, Input: event, Call: int64(time.Since(start))}
					op.Output = c.pushGate("1", event)
					op.Return = int64(time.Since(start))
					ops = append(ops, op)
				}
				return ops
			})...)
			c.equal(porcupine.CheckOperationsTimeout(gateModel, history, time.Minute), porcupine.Ok)

			// The model must notice a stale read.
			end := int64(time.Since(start))
			stale := porcupine.Operation{Input: "", Output: gateModel.Init(), Call: end, Return: end + 1}
			c.equal(porcupine.CheckOperationsTimeout(gateModel, append(history, stale), time.Minute), porcupine.Illegal)
		})
		a.run("64 clients on one entity lose nothing", func(c client) {
			const clients, each = 64, 5
			c.pushGate("hot", "build")
			seen := slices.Concat(atOnce(clients, a, b, func(c client, _ int) (counts []int) {
				for range each {
					counts = append(counts, c.pushGate("hot", "tick").Data.N)
				}
				return counts
			})...)
			slices.Sort(seen)
			history := ok[api.EntityDetail](c, "GET machines/gate/hot?limit=1000", "").History
			c.equal(len(history), 1+clients*each)
			for i, n := range seen {
				c.equal([]any{n, string(history[i+1].Set)}, []any{i + 1, fmt.Sprintf(`{"n":%d}`, i+1)})
			}
		})
	})
}
