// Package e2e tests the baton program as its users run it: a real process, real
// servers, and clients that share no code with it.
package e2e
