#include "copse/io/unpacking/laz.h"

#include "copse/io/internal/optional_formats.h"

#ifdef COPSE_HAS_LASZIP

#include <fmt/format.h>
#include <laszip/laszip_api.h>

#include <algorithm>

#include "copse/io/internal/words.h"
#include "copse/io/unpacking/unpacked_file.h"

namespace copse::internal {
namespace {

// LASzip gives each point as a struct, which is laid out as a record again.
class LazDecoder final : public Decoder {
 public:
  LazDecoder(const std::string& path, int format, int record_bytes,
             std::int64_t count)
      : file_(path),
        format_(format),
        record_bytes_(record_bytes),
        count_(count) {
    laszip_POINTER made = nullptr;
    if (laszip_create(&made) != 0) throw std::bad_alloc();
    reader_.reset(made);
    laszip_BOOL is_compressed = 0;
    Check(laszip_open_reader(made, path.c_str(), &is_compressed));
    Check(laszip_get_point_pointer(made, &point_));
  }

  std::int64_t Read(std::span<char> bytes) override {
    std::size_t done = 0;
    while (done < bytes.size() && (!rest_.empty() || next_ < count_)) {
      if (rest_.empty()) ReadRecord();
      const std::size_t taken = rest_.copy(&bytes[done], bytes.size() - done);
      rest_.remove_prefix(taken);
      done += taken;
    }
    return static_cast<std::int64_t>(done);
  }

  void Seek(std::int64_t offset) override {
    next_ = offset / record_bytes_;
    Check(laszip_seek_point(reader_.get(), next_));
    ReadRecord();
    rest_.remove_prefix(offset % record_bytes_);
  }

 private:
  struct Close {
    void operator()(laszip_POINTER reader) const {
      laszip_close_reader(reader);
      laszip_destroy(reader);
    }
  };

  void Check(int status) const {
    if (status == 0) return;
    laszip_CHAR* cause = nullptr;
    laszip_get_error(reader_.get(), &cause);
    file_.Refuse(fmt::format("it is damaged or cut short: LASzip says {}",
                             Printable(cause)));
  }

  void Put(const auto&... values) {
    (record_.append(reinterpret_cast<const char*>(&values), sizeof(values)),
     ...);
  }

  void ReadRecord() {
    Check(laszip_read_point(reader_.get()));
    ++next_;
    const laszip_point& p = *point_;
    record_.clear();
    Put(p.X, p.Y, p.Z, p.intensity);
    const int direction = p.scan_direction_flag << 6 | p.edge_of_flight_line
                                                           << 7;
    if (format_ < 6) {
      Put(laszip_U8(p.return_number | p.number_of_returns << 3 | direction),
          laszip_U8(p.classification | p.synthetic_flag << 5 |
                    p.keypoint_flag << 6 | p.withheld_flag << 7),
          p.scan_angle_rank, p.user_data, p.point_source_ID);
    } else {
      Put(laszip_U8(p.extended_return_number | p.extended_number_of_returns
                                                   << 4),
          laszip_U8(p.extended_classification_flags |
                    p.extended_scanner_channel << 4 | direction),
          p.extended_classification, p.user_data, p.extended_scan_angle,
          p.point_source_ID);
    }
    const LasPointFormat& layout = kLasPointFormats[format_];
    if (layout.time_at > 0) Put(p.gps_time);
    if (layout.colour_at > 0) Put(p.rgb[0], p.rgb[1], p.rgb[2]);
    if (layout.infrared_at > 0) Put(p.rgb[3]);
    if (layout.wave_at > 0) Put(p.wave_packet);
    record_.append(p.extra_bytes, p.extra_bytes + p.num_extra_bytes);
    if (std::ssize(record_) != record_bytes_)
      file_.Refuse("its compressed points are not those that its header names");
    rest_ = record_;
  }

  File file_;
  int format_;
  int record_bytes_;
  std::int64_t count_;
  std::unique_ptr<void, Close> reader_;
  laszip_point* point_ = nullptr;
  std::int64_t next_ = 0;
  std::string record_;
  std::string_view rest_;  // Of the record.
};

}  // namespace

File UnpackedLaz(const File& file, const LasHeader& header,
                 std::int64_t count) {
  const int format = header.format();
  const int bytes = header.record_bytes();
  const auto open = [=, path = file.name()] {
    return std::make_unique<LazDecoder>(path, format, bytes, count);
  };
  return UnpackedFile(file.name(), {open, count * bytes, true});
}

}  // namespace copse::internal

#else

copse::internal::File copse::internal::UnpackedLaz(const File& file,
                                                   const LasHeader& /*header*/,
                                                   std::int64_t /*count*/) {
  file.Refuse(HowToBuildIn("LAZ", "LASzip") +
              ", or convert it with `laszip -i IN.laz -o OUT.las`");
}

#endif
