#include "copse/experiments/internal/virtual_pass.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <queue>

#include "copse/experiments/internal/collective_model.h"
#include "copse/framework/pass/delivery.h"
#include "copse/scheduler/internal/centroid_queue.h"
#include "copse/scheduler/internal/simple_queue.h"
#include "copse/scheduler/internal/work_seeker.h"

namespace copse::internal {
namespace {

// More grains a thread than this change the balance little. They are merged
// once there are more than the second number in all.
constexpr std::int64_t kMostGrainsPerThread = 64;
constexpr std::int64_t kMostGrainsUnmerged = 1 << 20;
constexpr int kLevelsOfPages = 3;
// Into a message, through MPI, and out again.
constexpr double kCopiesOfRow = 3;
// Of a request and its reply together.
constexpr double kCallBytes = 64;

class VirtualPass {
 public:
  VirtualPass(StandIn& data, const Setting& setting, int granularity,
              const NetworkModel& costs)
      : data_(data),
        setting_(setting),
        costs_(costs),
        route_(setting.ranks, TreeLayout().most_direct_ranks),
        map_{setting.ranks,
             {data.queries(), setting.ranks},
             data.pass().geometry,
             {}} {
    if (setting.growth > 1) map_.geometry.periods.clear();
    MapRanks({0, setting.ranks});
    std::vector<Grain> pooled;
    for (int rank = 0; rank < setting.ranks; ++rank) {
      ranks_.emplace_back(WorkSeeker(setting.scheduler, rank, map_));
      std::vector<Grain> grains = GrainsOf(rank, granularity);
      if (setting.scheduler == Scheduler::kSimple) {
        std::ranges::move(grains, std::back_inserter(pooled));
        continue;
      }
      ranks_.back().queue = std::make_unique<CentroidQueue>(
          rank, std::move(grains), map_.MiddleOf(rank), map_.geometry);
    }
    if (setting.scheduler == Scheduler::kSimple) {
      ranks_[0].queue =
          std::make_unique<SimpleQueue>(std::move(pooled), setting.ranks);
    }
  }

  PassForecast Run() {
    for (std::int64_t thread = 0; thread < setting_.cores(); ++thread) {
      const auto rank = static_cast<int>(thread % setting_.ranks);
      At(0, [this, rank] { Seek(rank); });
    }
    for (; !events_.empty();) {
      std::ranges::pop_heap(events_, std::greater(), &Event::order);
      const Event event = std::move(events_.back());
      events_.pop_back();
      now_ = event.order.first;
      event.happen();
    }
    for (const Rank& rank : ranks_) {
      forecast_.busy_seconds.push_back(rank.busy_seconds);
      forecast_.most_asked = std::max(forecast_.most_asked, rank.asked);
      forecast_.most_answered =
          std::max(forecast_.most_answered, rank.answered);
    }
    FinishDelivery();
    return std::move(forecast_);
  }

 private:
  struct Rank {
    explicit Rank(WorkSeeker seeker) : seeker(std::move(seeker)) {}

    WorkSeeker seeker;
    std::unique_ptr<WorkQueue> queue;
    std::vector<std::int64_t> cached;  // Sorted.
    double answering_until = 0;
    double owed_seconds = 0;  // Spent on answers, and not yet taken off work.
    double busy_seconds = 0;
    std::int64_t asked = 0;
    std::int64_t answered = 0;
  };
  struct Event {
    std::pair<double, std::int64_t> order;
    std::function<void()> happen;
  };

  void At(double time, std::function<void()> happen) {
    events_.push_back({{time, ++scheduled_}, std::move(happen)});
    std::ranges::push_heap(events_, std::greater(), &Event::order);
  }

  void CountCalls(double calls, double bytes) {
    forecast_.messages += 2 * calls;
    forecast_.bytes += bytes + calls * kCallBytes;
  }

  // Rows travel beside the work. Then a rank sends what its outboxes hold, and
  // the rank that gets it places it.
  void FinishDelivery() {
    const double bytes =
        TravellingRows(map_.shares.Count({0, 1})) * data_.pass().row_bytes;
    forecast_.seconds = std::max(now_, costs_.Wire(Hops() * bytes));
    if (bytes == 0) return;
    const double peers = route_.peers() - 1;
    const auto full = static_cast<double>(Outboxes::MessageBytes(route_));
    const double each = bytes / peers;
    // The last message to each peer is half full, unless it is the only one.
    const double messages = peers * std::max(1.0, each / full + 0.5);
    const double held = peers * std::min(each, full / 2);
    CountCalls(setting_.ranks * Hops() * messages,
               setting_.ranks * Hops() * bytes);
    forecast_.seconds +=
        Hops() * (costs_.Hop(held) + 4 * peers * NetworkModel::kMessageSeconds);
    if (!route_.has_relays()) return;
    const Cost barrier = CollectiveModel{setting_.ranks, costs_}.AllReduce();
    forecast_.seconds += barrier.seconds;
    forecast_.messages += barrier.messages;
  }

  void MapRanks(RankRange range) {
    if (map_.shares.Count(range) == 0) return;
    map_.boxes[range] =
        data_.Box(map_.shares.Start(range.begin), map_.shares.Start(range.end));
    if (range.size() == 1) return;
    MapRanks(range.lower());
    MapRanks(range.upper());
  }

  // Where each of a rank's grains starts, and last where they end.
  std::vector<std::int64_t> CutsOf(int rank, int granularity) const {
    const LoggedPass& pass = data_.pass();
    const std::int64_t first = map_.shares.Start(rank);
    const std::int64_t own = map_.shares.Count({rank, rank + 1});
    const std::int64_t most = std::max<std::int64_t>(
        pass.leaf_size,
        std::min(own / granularity / setting_.threads, pass.most_grain_points));
    std::vector<std::int64_t> cuts = {first};
    if (setting_.growth == 1 && most == pass.most_grain_points) {
      // The logged run had the same grains.
      std::ranges::copy_if(pass.ordinary_starts, std::back_inserter(cuts),
                           [&](std::int64_t start) {
                             return start > first + most / 8 &&
                                    start < first + own - most / 8;
                           });
    } else {
      // Halved, as subtrees are.
      const std::int64_t most_grains =
          std::max(kMostGrainsPerThread * setting_.threads,
                   kMostGrainsUnmerged / setting_.ranks);
      EvenShares parts{own, 1};
      while (own > most * parts.holders && parts.holders < most_grains)
        parts.holders *= 2;
      for (int i = 1; i < parts.Holders({0, parts.holders}); ++i)
        cuts.push_back(first + parts.Start(i));
    }
    if (own > 0) cuts.push_back(first + own);
    return cuts;
  }

  // A grain's `node` is its place in `starts_`.
  std::vector<Grain> GrainsOf(int rank, int granularity) {
    const std::vector<std::int64_t> cuts = CutsOf(rank, granularity);
    std::vector<Grain> grains;
    for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
      const std::int64_t start = cuts[i];
      const std::int64_t points = cuts[i + 1] - start;
      auto [middle, highs] = data_.Box(start, start + points);
      for (std::size_t axis = 0; axis < middle.size(); ++axis)
        middle[axis] = (middle[axis] + highs[axis]) / 2;
      grains.push_back(
          {rank, static_cast<int>(starts_.size()), points, std::move(middle)});
      starts_.push_back(start);
    }
    return grains;
  }

  void Seek(int rank) {
    WorkSeeker& seeker = ranks_[rank].seeker;
    while (const std::optional<int> asked = seeker.NextQueue()) {
      if (*asked != rank) {
        ++ranks_[rank].asked;
        return At(now_ + costs_.Hop(),
                  [this, rank, victim = *asked] { Answer(victim, rank); });
      }
      const WorkReply reply = ranks_[rank].queue->GetWork(seeker.request());
      if (reply.grain) return Work(rank, *reply.grain);
      Learn(rank, reply.exhausted);
    }
  }

  void Answer(int victim, int thief) {
    ++ranks_[victim].answered;
    WorkReply reply =
        ranks_[victim].queue->GetWork(ranks_[thief].seeker.request());
    if (!reply.grain) {
      Learn(victim, reply.exhausted);
      return At(
          Serve(victim, now_, 0),
          [this, thief, victim, none = ranks_[victim].seeker.exhausted()] {
            ranks_[thief].seeker.CountRefusal(victim);
            Learn(thief, none);
            Seek(thief);
          });
    }
    const bool brings_points = reply.grain->owner == victim;
    At(Serve(victim, now_, brings_points ? BytesOf(*reply.grain) : 0),
       [this, thief, brings_points, grain = std::move(*reply.grain)] {
         Work(thief, grain, brings_points);
       });
  }

  void Learn(int rank, RankRange exhausted) {
    if (const auto notice = ranks_[rank].seeker.Learn(exhausted)) {
      CountCalls(1, 0);
      At(now_ + costs_.Hop(),
         [this, notice] { Learn(notice->to, notice->exhausted); });
    }
  }

  // A rank answers one request at a time. Returns when the answer is back.
  double Serve(int server, double arrival, double bytes) {
    Rank& rank = ranks_[server];
    CountCalls(1, bytes);
    const double effort =
        2 * NetworkModel::kMessageSeconds + costs_.Copying(bytes);
    rank.owed_seconds += effort;
    rank.answering_until =
        std::max(rank.answering_until, arrival) + effort + costs_.Wire(bytes);
    return rank.answering_until + NetworkModel::kAnswerDelaySeconds +
           costs_.Hop();
  }

  void Work(int runner, const Grain& grain, bool has_points = false) {
    Rank& rank = ranks_[runner];
    rank.seeker.Took(grain);
    const bool is_stolen = grain.owner != runner;
    const std::int64_t start = starts_[grain.node];
    double seconds = data_.Seconds(start, start + grain.points);
    double ready = now_;
    forecast_.points += grain.points;
    if (is_stolen) {
      forecast_.stolen_points += grain.points;
      forecast_.bytes_fetched += BytesOf(grain);
      if (!has_points)
        ready = Serve(grain.owner, now_ + costs_.Hop(), BytesOf(grain));
      // In tree order, its rows go to its owner with the word that it is done.
      const double rows =
          data_.pass().rows_stay
              ? static_cast<double>(grain.points) * data_.pass().row_bytes
              : 0;
      CountCalls(1, rows);
      ranks_[grain.owner].owed_seconds += costs_.Copying(rows);
      seconds += costs_.Copying(rows);
    }
    seconds += DeliverySeconds(grain.points);
    const double fetched = Fetch(runner, start, start + grain.points, ready);
    rank.busy_seconds += seconds;
    seconds += std::exchange(rank.owed_seconds, 0);
    // A rank's own grain runs its local pairs while its pages come.
    At(is_stolen ? fetched + seconds : std::max(fetched, now_ + seconds),
       [this, runner] { Seek(runner); });
  }

  // Adds a page to the rank's cache. Returns false if it was there.
  static bool Cache(Rank& rank, std::int64_t position, int level) {
    const std::int64_t key = position * kLevelsOfPages + level;
    const auto place = std::ranges::lower_bound(rank.cached, key);
    if (place != rank.cached.end() && *place == key) return false;
    rank.cached.insert(place, key);
    return true;
  }

  // The bytes that a grain lacks, by owner and by level. Above the pages with
  // points lies one with the top of the owner's tree. If that cannot reach them
  // all, more pages of nodes lie between.
  std::map<int, std::map<int, double>> Missing(int runner, std::int64_t begin,
                                               std::int64_t end) {
    const LoggedPass& pass = data_.pass();
    const double share =
        static_cast<double>(data_.references() + 1) / setting_.ranks;
    const double leaves =
        std::exp2(std::ceil(std::log2(share / pass.page_points)));
    const double stubs = (pass.page_nodes + 1) / 2;
    // The top page ends at two depths. The deeper stubs come first.
    const double shallow = std::exp2(std::floor(std::log2(stubs)));
    std::map<int, std::map<int, double>> missing;
    for (const auto& [position, points] : data_.Pages(begin, end)) {
      const double middle =
          (static_cast<double>(position) + static_cast<double>(points) / 2) /
          share;
      const auto owner = static_cast<int>(middle);
      Rank& rank = ranks_[runner];
      if (owner == runner || owner >= setting_.ranks ||
          !Cache(rank, position, 2))
        continue;
      auto& bytes = missing[owner];
      bytes[2] += static_cast<double>(points) * pass.reference_bytes;
      if (leaves > 1 && Cache(rank, owner, 0))
        bytes[0] += std::min(pass.page_nodes, 2 * leaves - 1) * pass.node_bytes;
      const double split =
          middle - owner < stubs / shallow - 1 ? 2 * shallow : shallow;
      if (pass.page_nodes > 0 && leaves > split &&
          Cache(rank,
                std::llround(std::floor(middle * split) * 2 * shallow / split),
                1)) {
        bytes[1] +=
            std::min(pass.page_nodes, 2 * leaves / split - 1) * pass.node_bytes;
      }
    }
    return missing;
  }

  // One request to each owner for each level, since a stub is known only from
  // the page above. Returns when the last page is here.
  double Fetch(int runner, std::int64_t begin, std::int64_t end, double time) {
    double done = time;
    double all_bytes = 0;
    for (const auto& [owner, by_level] : Missing(runner, begin, end)) {
      double here = time;
      for (const auto& [level, bytes] : by_level) {
        here = Serve(owner, here + costs_.Hop(), bytes);
        ranks_[runner].owed_seconds +=
            2 * NetworkModel::kMessageSeconds + costs_.Copying(bytes);
        all_bytes += bytes;
      }
      done = std::max(done, here);
    }
    forecast_.bytes_fetched += all_bytes;
    return std::max(done, time + costs_.Wire(all_bytes));
  }

  double BytesOf(const Grain& grain) const {
    return static_cast<double>(grain.points) * data_.pass().query_bytes;
  }
  int Hops() const { return route_.has_relays() ? 2 : 1; }
  // The input is taken to be in no spatial order.
  double TravellingRows(std::int64_t queries) const {
    if (data_.pass().rows_stay || data_.pass().row_bytes == 0) return 0;
    return static_cast<double>(queries) * (1 - 1.0 / route_.peers());
  }

  // Of the processors at both ends, and of a relay.
  double DeliverySeconds(std::int64_t queries) const {
    const double bytes = data_.pass().row_bytes;
    double each =
        NetworkModel::kRowSeconds + costs_.Copying(kCopiesOfRow * bytes) +
        Hops() * bytes / static_cast<double>(Outboxes::MessageBytes(route_)) *
            4 * NetworkModel::kMessageSeconds;
    if (!Delivery::ThreadsFillMessages(route_, setting_.threads))
      each += costs_.dealt_row_seconds;
    if (route_.has_relays())
      each += costs_.relayed_row_seconds + costs_.Copying(bytes);
    return TravellingRows(queries) * each;
  }

  StandIn& data_;
  const Setting setting_;
  const NetworkModel costs_;
  const RelayRoute route_;
  DomainMap map_;
  std::deque<Rank> ranks_;
  std::vector<std::int64_t> starts_;
  std::vector<Event> events_;
  std::int64_t scheduled_ = 0;
  double now_ = 0;
  PassForecast forecast_;
};

}  // namespace

PassForecast ForecastPass(StandIn& data, const Setting& setting,
                          int granularity, const NetworkModel& costs) {
  return VirtualPass(data, setting, granularity, costs).Run();
}

}  // namespace copse::internal
