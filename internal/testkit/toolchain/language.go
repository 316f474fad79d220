package toolchain

// Language is CUDA or HIP, with what it takes to build for it.
type Language struct {
	// Name is the value of clang's -x, and the name of the toolchain.
	Name string
	// Targets are the GPUs that the tests build for, the older first.
	Targets []string
	// FlagsVariable names the variable that holds the flags which find the toolkit.
	FlagsVariable string
	// DeviceLink are the flags that link -fgpu-rdc objects without the GPU runtime.
	DeviceLink []string
}

// The languages.
var (
	CUDA = Language{"cuda", []string{"sm_75", "sm_86"}, "CUDA_FLAGS", []string{"-fgpu-rdc", "--offload-link"}}
	HIP  = Language{"hip", []string{"gfx906", "gfx90a"}, "HIP_FLAGS", []string{"-fgpu-rdc", "--hip-link", "-no-hip-rt"}}

	Languages = []Language{CUDA, HIP}
)

// Flags returns clang's flags for the toolkit in env and for the given GPUs.
func (l Language) Flags(env Env, targets ...string) []string {
	flags := []string{env.Get(l.FlagsVariable)}
	for _, target := range targets {
		flags = append(flags, "--offload-arch="+target)
	}
	return flags
}
