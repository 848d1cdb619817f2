// The members of a table of instruments that CUDA and HIP spell alike, but for the prefix.

using Event = SHARDRAND_VENDOR_NAME(Event_t);
using Graph = SHARDRAND_VENDOR_NAME(Graph_t);
using Executable = SHARDRAND_VENDOR_NAME(GraphExec_t);

static constexpr auto to_device = SHARDRAND_VENDOR_NAME(MemcpyHostToDevice);
static constexpr auto set_bytes = SHARDRAND_VENDOR_NAME(MemsetAsync);
static constexpr auto get_memory_sizes = SHARDRAND_VENDOR_NAME(MemGetInfo);

static constexpr auto create_stream = SHARDRAND_VENDOR_NAME(StreamCreate);
static constexpr auto destroy_stream = SHARDRAND_VENDOR_NAME(StreamDestroy);
static constexpr auto add_callback = SHARDRAND_VENDOR_NAME(StreamAddCallback);

static constexpr Status (*create_event)(Event*) = SHARDRAND_VENDOR_NAME(EventCreate);
static constexpr auto destroy_event = SHARDRAND_VENDOR_NAME(EventDestroy);
static constexpr auto record_event = SHARDRAND_VENDOR_NAME(EventRecord);
static constexpr auto wait_for_event = SHARDRAND_VENDOR_NAME(EventSynchronize);
static constexpr auto milliseconds_between = SHARDRAND_VENDOR_NAME(EventElapsedTime);

/// A capture in this mode fails if anything allocates or waits.
static constexpr auto strict_capture = SHARDRAND_VENDOR_NAME(StreamCaptureModeGlobal);
static constexpr auto begin_capture = SHARDRAND_VENDOR_NAME(StreamBeginCapture);
static constexpr auto end_capture = SHARDRAND_VENDOR_NAME(StreamEndCapture);
static constexpr auto launch_graph = SHARDRAND_VENDOR_NAME(GraphLaunch);
static constexpr auto destroy_graph = SHARDRAND_VENDOR_NAME(GraphDestroy);
static constexpr auto destroy_executable = SHARDRAND_VENDOR_NAME(GraphExecDestroy);

#undef SHARDRAND_VENDOR_NAME
