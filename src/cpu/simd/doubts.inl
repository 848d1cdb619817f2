// For shortcuts that are right in nearly all lanes, and can tell which are not.

/// The positions of the lanes in doubt, among those of at most two tiles.
class Doubts {
 public:
  /// `sure` has the lanes of one batch, from position `first` on. It takes no branch.
  template <class T>
  SHARDRAND_LANE_FN void add_all_but(const Mask<T>& sure, std::uint32_t first) {
    std::uint64_t lanes = UINT64_MAX >> (64 - lane_count);
    SHARDRAND_FOR_PARTS(T) {
      std::uint8_t bytes[8] = {};
      hn::StoreMaskBits(Full<T>{}, sure.parts[i], bytes);
      lanes ^= bit_cast<std::uint64_t>(bytes) << i * per_vector<T>;
    }
    end_->lanes = lanes;
    end_->first = first;
    end_ += lanes != 0 ? 1 : 0;
  }

  [[nodiscard]] bool empty() const { return end_ == batches_; }

  /// Removes one position.
  std::uint32_t take() {
    Batch& last = end_[-1];
    const std::uint32_t lane = low_half(hwy::Num0BitsBelowLS1Bit_Nonzero64(last.lanes));
    last.lanes &= last.lanes - 1;
    end_ -= last.lanes == 0 ? 1 : 0;
    return last.first + lane;
  }

 private:
  struct Batch {
    std::uint64_t lanes;  // a bit for each
    std::uint32_t first;
  };

  Batch batches_[2 * tile_slots / lane_count];
  Batch* end_ = batches_;
};
