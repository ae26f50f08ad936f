//go:build !linux

package main

import (
	"context"
	"fmt"
)

func (*soak) diskTrial(context.Context) error {
	fmt.Println("A full disk: skipped, because it needs Linux")
	return nil
}
