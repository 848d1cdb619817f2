// Every sampler with each mapping that it is used with. Typed draws and all back ends compile their
// code from this list, which is included once for each kind of lanes. Adding a row is all that
// they need.

// clang-format off
using Pairings = TypeList<
    //      distribution   sampler                       mapping             dtypes         tuned
    Pairing<Uniform,       UniformSampler<float>,        PlanarMapping<4>,   dtypes<float>, dtypes<float>>,
    Pairing<Uniform,       NarrowUniformSampler,         PlanarMapping<4>,   half_set,      half_set>,
    Pairing<Uniform,       UniformSampler<double>,       PlanarMapping<2>,   float64_set,   float64_set>,
    Pairing<Uniform,       KeyedUniformSampler<float>,   KeyedMapping<4>,    float_set,     float_set>,
    Pairing<Uniform,       KeyedUniformSampler<double>,  KeyedMapping<2>,    float64_set,   float64_set>,
    Pairing<Normal,        NormalSampler<float>,         PlanarMapping<4>,   float_set,     float_set>,
    Pairing<Normal,        NormalSampler<double>,        PlanarMapping<2>,   float64_set,   float64_set>,
    Pairing<Normal,        KeyedNormalSampler<float>,    KeyedMapping<4>,    float_set,     float_set>,
    Pairing<Normal,        KeyedNormalSampler<double>,   KeyedMapping<2>,    float64_set,   float64_set>,
    Pairing<LogNormal,     LogNormalSampler<float>,      PlanarMapping<4>,   float_set>,
    Pairing<LogNormal,     LogNormalSampler<double>,     PlanarMapping<2>,   float64_set,   float64_set>,
    Pairing<Exponential,   ExponentialSampler<float>,    PlanarMapping<4>,   float_set,     half_set>,
    Pairing<Exponential,   ComplementExponentialSampler, PlanarMapping<4>,   float_set>,
    Pairing<Exponential,   ExponentialSampler<double>,   PlanarMapping<2>,   float64_set,   float64_set>,
    Pairing<Cauchy,        CauchySampler<float>,         PlanarMapping<4>,   float_set>,
    Pairing<Cauchy,        CauchySampler<double>,        PlanarMapping<2>,   float64_set,   float64_set>,
    Pairing<Geometric,     GeometricSampler<float>,      PlanarMapping<4>,   ~float64_set>,
    Pairing<Geometric,     GeometricSampler<double>,     PlanarMapping<2>,   float64_set,   float64_set>,
    Pairing<Bernoulli,     BernoulliSampler<float>,      PlanarMapping<4>,   ~float64_set,  dtypes<bool>>,
    Pairing<Bernoulli,     BernoulliSampler<double>,     PlanarMapping<2>,   float64_set,   float64_set>,
    Pairing<RandInt,       IntegerSampler<1>,            PlanarMapping<4>,   ~0U,           dtypes<std::int32_t>>,
    Pairing<RandInt,       IntegerSampler<2>,            PlanarMapping<2>,   ~0U>,
    Pairing<RandInt,       IntegerSampler<1>,            KeyedMapping<4>,    ~wide_set>,
    Pairing<RandInt,       IntegerSampler<2>,            KeyedMapping<2>,    wide_set>,
    Pairing<Random,        IntegerSampler<1>,            PlanarMapping<4>,   ~wide_set>,
    Pairing<Random,        IntegerSampler<2>,            PlanarMapping<2>,   wide_set>,
    Pairing<Bits,          IntegerSampler<1>,            KeyedMapping<4>,    ~wide_set>,
    Pairing<Bits,          IntegerSampler<2>,            KeyedMapping<2>,    wide_set>,
    Pairing<DropoutMask,   BernoulliSampler<float>,      PackedMapping<4>,   dtypes<bool>,  dtypes<bool>>,
    Pairing<DropoutMask,   BernoulliSampler<float>,      PackedMapping<8>,   dtypes<bool>,  dtypes<bool>>,
    Pairing<DropoutMask,   BernoulliSampler<float>,      PackedMapping<2>,   dtypes<bool>,  dtypes<bool>>,
    Pairing<DropoutMask,   BernoulliSampler<float>,      PairedMapping,      dtypes<bool>,  dtypes<bool>>,
    Pairing<DropoutMask,   BernoulliSampler<float>,      PlanarMapping<4>,   dtypes<bool>>,
    Pairing<AttentionMask, WordRangeSampler,             ConsecutiveMapping, dtypes<bool>,  dtypes<bool>>,
    Pairing<AttentionMask, WordRangeSampler,             FlashMapping,       dtypes<bool>>,

    TensorOp<TensorBernoulli, BernoulliFunction<float>,  UniformSampler<float>,  PointwiseMapping<4>>,
    TensorOp<TensorBernoulli, BernoulliFunction<double>, UniformSampler<float>,  PointwiseMapping<4>>,
    TensorOp<RReluNoise,      RReluFunction<float>,      UniformSampler<float>,  PlanarMapping<4>>,
    TensorOp<RReluNoise,      RReluFunction<double>,     UniformSampler<double>, PlanarMapping<2>>,
    TensorOp<Poisson,         PoissonFunction,           IntegerSampler<1>,      EngineMapping<1>>,
    TensorOp<StandardGamma,   GammaFunction<float>,      IntegerSampler<1>,      EngineMapping<1>>,
    TensorOp<StandardGamma,   GammaFunction<double>,     IntegerSampler<1>,      EngineMapping<1>>,
    TensorOp<Binomial,        BinomialFunction<float>,   IntegerSampler<1>,      EngineMapping<8>>,
    TensorOp<Binomial,        BinomialFunction<double>,  IntegerSampler<1>,      EngineMapping<8>>>;
// clang-format on

/// A plan names its sampler by its position in this list.
using Samplers = Columns<Pairings>::Samplers;
