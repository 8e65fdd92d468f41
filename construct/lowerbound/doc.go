// Package lowerbound says how far a network is from the best possible.
//
// [Of] sets a constructed network's size beside Shen, Yang and Zhang's bound on the VC
// dimension (Theorem 2.4) and Nagler and Langer's on the entropy (Propositions 3.2 and
// 3.3). A [Grid] builds the families of bumps behind those proofs.
//
// The bounds concern an architecture that reaches an error for a whole class of targets.
// One target alone may have a far smaller network.
package lowerbound
