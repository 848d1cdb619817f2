// Moves elements of one size, for one Highway target. T is the unsigned integer of that size.

template <class T>
Index pick_pass([[maybe_unused]] const std::byte* from, [[maybe_unused]] Index pitch,
                [[maybe_unused]] Index run, [[maybe_unused]] Index rows,
                [[maybe_unused]] std::byte* to) {
#if SHARDRAND_VECTORS
  if constexpr (sizeof(T) > 1) {
    // Whole vectors are read and written, so some rows must be left over.
    const Index spared = ceil_div(2 * per_vector<T>, run);
    if (rows <= spared) return 0;
    const Full<T> d;
    const hn::RebindToSigned<Full<T>> signed_d;
    using Signed = std::make_signed_t<T>;
    Signed columns[per_vector<T>];
    Signed next = 0;
    for (Signed& column : columns) {
      column = next;
      next = static_cast<Signed>(static_cast<Index>(next) + 1 == pitch ? 0 : next + 1);
    }
    auto column = hn::LoadU(signed_d, columns);
    const auto width = hn::Set(signed_d, static_cast<Signed>(run));
    const auto period = hn::Set(signed_d, static_cast<Signed>(pitch));
    const auto step = hn::Set(signed_d, next);
    const auto* source = reinterpret_cast<const T*>(from);
    auto* out = reinterpret_cast<T*>(to);
    for (const T* end = source + (rows - spared) * pitch; source < end; source += per_vector<T>) {
      const auto kept = hn::RebindMask(d, hn::Lt(column, width));
      __builtin_prefetch(out + tile_slots);
      hn::StoreU(hn::Compress(hn::LoadU(d, source), kept), d, out);
      out += hn::CountTrue(d, kept);
      column = hn::Add(column, step);
      column = hn::Sub(column, hn::IfThenZeroElse(hn::Lt(column, period), period));
    }
    return static_cast<Index>(out - reinterpret_cast<T*>(to)) / run;
  }
#endif
  return 0;
}
