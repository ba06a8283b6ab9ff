#include "copse/experiments/internal/virtual_pass.h"

#include <algorithm>
#include <deque>
#include <queue>

#include "copse/framework/pass/delivery_route.h"
#include "copse/scheduler/internal/centroid_queue.h"
#include "copse/scheduler/internal/simple_queue.h"
#include "copse/scheduler/internal/work_seeker.h"

namespace copse::internal {
namespace {

// Into a message, through MPI, and out again.
constexpr double kCopiesPerHop = 3;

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
    // Rows travel beside the work, and then each thread sends what it holds.
    const double rows = TravellingBytes(map_.shares.Count({0, 1}));
    forecast_.seconds = std::max(now_, costs_.Wire(rows));
    if (rows > 0) {
      forecast_.seconds +=
          Hops() *
          (costs_.Hop() + 4 * route_.peers() * NetworkModel::kMessageSeconds);
    }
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

  void MapRanks(RankRange range) {
    if (map_.shares.Count(range) == 0) return;
    map_.boxes[range] =
        data_.Box(map_.shares.Start(range.begin), map_.shares.Start(range.end));
    if (range.size() == 1) return;
    MapRanks(range.lower());
    MapRanks(range.upper());
  }

  // Halved as subtrees are. A grain's `node` is its place in `starts_`.
  std::vector<Grain> GrainsOf(int rank, int granularity) {
    const std::int64_t own = map_.shares.Count({rank, rank + 1});
    const std::int64_t most = std::max<std::int64_t>(
        data_.pass().leaf_size,
        std::min(own / granularity / setting_.threads, kMostGrainPoints));
    int count = 1;
    while (own > most * count && count < kMostVirtualGrains * setting_.threads)
      count *= 2;
    const EvenShares cuts{own, count};
    std::vector<Grain> grains;
    for (int i = 0; i < count && cuts.Count({i, i + 1}) > 0; ++i) {
      const std::int64_t start = map_.shares.Start(rank) + cuts.Start(i);
      const std::int64_t points = cuts.Count({i, i + 1});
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
      At(now_ + costs_.Hop(),
         [this, notice] { Learn(notice->to, notice->exhausted); });
    }
  }

  // A rank answers one request at a time. Returns when the answer is back.
  double Serve(int server, double arrival, double bytes) {
    Rank& rank = ranks_[server];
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
      const double rows =
          static_cast<double>(grain.points) * data_.pass().row_bytes;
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

  // One request to each owner. Returns when the last page is here.
  double Fetch(int runner, std::int64_t begin, std::int64_t end, double time) {
    Rank& rank = ranks_[runner];
    std::map<int, double> bytes_by_owner;
    for (const auto& [position, points] : data_.Pages(begin, end)) {
      const auto owner = static_cast<int>(
          (static_cast<double>(position) + static_cast<double>(points) / 2) /
          static_cast<double>(data_.references() + 1) * setting_.ranks);
      if (owner == runner || owner >= setting_.ranks) continue;
      const auto place = std::ranges::lower_bound(rank.cached, position);
      if (place != rank.cached.end() && *place == position) continue;
      rank.cached.insert(place, position);
      bytes_by_owner[owner] +=
          static_cast<double>(points) * data_.pass().reference_bytes;
    }
    double done = time;
    double all_bytes = 0;
    for (const auto& [owner, bytes] : bytes_by_owner) {
      // Stubs are known only from the page above, so it takes two rounds.
      done = std::max(done, Serve(owner, time + costs_.Hop(), bytes) +
                                2 * costs_.Hop() +
                                NetworkModel::kAnswerDelaySeconds);
      rank.owed_seconds +=
          4 * NetworkModel::kMessageSeconds + costs_.Copying(bytes);
      all_bytes += bytes;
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
    return static_cast<double>(queries) * Hops() * (1 - 1.0 / setting_.ranks);
  }
  double TravellingBytes(std::int64_t queries) const {
    return TravellingRows(queries) * data_.pass().row_bytes;
  }
  // Of the processors at both ends.
  double DeliverySeconds(std::int64_t queries) const {
    const double bytes = TravellingBytes(queries);
    return TravellingRows(queries) * NetworkModel::kRowSeconds +
           costs_.Copying(kCopiesPerHop * bytes) +
           bytes / DeliveryRoute::kMessageBytes * 4 *
               NetworkModel::kMessageSeconds;
  }

  StandIn& data_;
  const Setting setting_;
  const NetworkModel costs_;
  const DeliveryRoute route_;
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
