package mangle

import "testing"

func TestNearestNamesTheCause(t *testing.T) {
	for _, c := range []struct {
		host, device string
		want         Cause
	}{
		{"_ZL1kPi.intern.1a2b", "_ZL1kPi.intern.3c4d", OtherUnitID},
		{"__nv_static_5__1_cu__Z1kv", "__nv_static_5__2_cu__Z1kv", OtherUnitID},
		{"_ZN17_GLOBAL__N__aa_cu1kEv", "_ZN17_GLOBAL__N__bb_cu1kEv", OtherUnitID},
		{"lib.v", "lib_$_v", OtherSpelling},
		{"_Z1kIZ1fvEUlvE0_EvT_", "_Z1kIZ1fvEUlvE_EvT_", OtherLambdaNumber},
		{"_Z1kPd", "_Z1kPf", OtherParameters},
		{"_Z1kILi1EEvv", "_Z1kILi2EEvv", OtherTemplateArgument},
	} {
		name, cause, ok := NewNeighbours([]string{"_Z5otherv", c.device}).Nearest(c.host)
		if !ok || name != c.device || cause != c.want {
			t.Errorf("%s: got %q by %s, want %s", c.host, name, cause, c.want)
		}
	}
	if name, _, ok := NewNeighbours([]string{"_Z5otherv"}).Nearest("_Z1kv"); ok {
		t.Errorf("%s is not near", name)
	}
}

func TestKernelOfStub(t *testing.T) {
	for stub, want := range map[string]string{
		"_ZN2ns16__device_stub__kEPi":          "_ZN2ns1kEPi",
		"_ZN3ns116__device_stub__kEv":          "_ZN3ns11kEv",
		"__device_stub__plain":                 "plain",
		"_Z16__device_stub__kv.cold":           "",
		"_Z20__device_stub__Z1kvv":             "",
		"_Z25__wrapper__device_stub__kILi1EEv": "",
	} {
		if got, _ := KernelOfStub(stub); got != want {
			t.Errorf("%s: got %q, want %q", stub, got, want)
		}
	}
}
