package finding

// The findings about what several files or libraries share.
var (
	MergedKernel = declare("merged-kernel", Warning,
		"Several files define one template or inline kernel, and all launch one file's copy, which has its own variables and targets. "+
			"Make the kernel static, or build the files alike.")
	SplitVariable = declare("split-variable", Warning,
		"A device variable that a header defines has a separate copy in each file that uses it. "+
			"Use it from one file, or build relocatable device code.")
	SharedHelper = declare("shared-helper", Warning,
		"Two files share a weak host function or its static variable, which serves a kernel or device variable of only one of them. "+
			"Make it static, or hide it.")
	LambdaState = declare("lambda-state", Warning,
		"The linker joined code from two files for one of nvcc's extended host-device lambdas, so the host calls a null pointer. "+
			"Use a __device__ lambda or a function object.")
	SharedDeviceLink = declare("shared-device-link", Warning,
		"One object went into the device links of two libraries, and the loader sends its registration to only one of them. "+
			"Make one device link, or hide the symbols of each.")
	EarlyLaunch = declare("early-launch", Warning,
		"A global constructor can use a kernel or a device variable before the constructor that registers it has run. "+
			"Link the GPU objects first, or wait for main.")
	DeviceOnlyFunction = declare("device-only-function", Warning,
		"nvcc's host copy of a __device__ function only exits, and it takes the place of a real definition in another file. "+
			"Declare the function __host__ __device__.")
)
