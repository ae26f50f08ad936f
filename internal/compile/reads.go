package compile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// pathFinder finds where in a value each of its reads was typed.
type pathFinder struct {
	node  *spec.Node
	found int
}

// find falls back on the start of the value, for a path with brackets in it and
// in a value so full of reads that searching for each would be slow.
func (f *pathFinder) find(r expr.Read) spec.Pos {
	const most = 32
	if f.found++; f.found <= most {
		for _, dot := range []string{".", "?."} {
			if i := strings.Index(f.node.Text, r.Root.String()+dot+r.Path[0]); i >= 0 {
				return f.node.PosAt(i)
			}
		}
	}
	return f.node.Pos()
}

// checkStepReads settles the reads of steps so far, which mean this flow's own.
func (c *flowCompiler) checkStepReads() {
	for _, r := range c.stepReads {
		if c.out.Steps[r.Path[0]] == nil {
			c.Unknown(r.pos, "step", r.Path[0], maps.Keys(c.out.Steps))
			c.hintAtHyphen(r.Path[0])
		}
	}
	c.stepReads = nil
	c.prove()
}

// hintAtHyphen explains the latest problem, if the unknown name is a step's id up to a hyphen.
func (c *flowCompiler) hintAtHyphen(name string) {
	if len(c.Problems) > 100 { // each hint reads every id, so a flood goes without
		return
	}
	for _, id := range slices.Sorted(maps.Keys(c.out.Steps)) {
		if strings.HasPrefix(id, name+"-") {
			c.Problems[len(c.Problems)-1].Hint = bracketHint(id)
			return
		}
	}
}

var hyphenated = regexp.MustCompile(`steps\??\.([\pL\pM\pN_]+(?:-[\pL\pM\pN_]+)+)`)

// hyphenHint explains an error at an offset in something like steps.a-b.status, which reads as a subtraction.
func hyphenHint(text string, offset int) string {
	for _, match := range hyphenated.FindAllStringSubmatchIndex(text, -1) {
		if match[0] <= offset && offset <= match[1] {
			return bracketHint(text[match[2]:match[3]])
		}
	}
	return ""
}

func bracketHint(id string) string {
	return "a hyphen subtracts, so write steps[" + spec.Quote(id) + "]"
}

// checkReads refuses the data and payload that no run of the document could read.
func (c *compiler) checkReads(in *input) {
	c.checkTypes(in)
	for _, r := range c.reads {
		switch name := r.Path[0]; {
		case r.Root == expr.Data && !c.written[name]:
			c.Unknown(r.pos, "data", name, maps.Keys(c.written))
			c.Problems[len(c.Problems)-1].Message = "no set writes " + spec.Quote(name) + " to data"
		case r.Root == expr.Payload && in != nil:
			in.checkRead(&c.Problems, r)
		}
	}
}
