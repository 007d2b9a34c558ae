#include "core/io/Remote.h"

#include "core/base/Text.h"
#include "core/base/Version.h"
#include "core/io/InputFile.h"

#include <curl/curl.h>

#include <deque>
#include <map>
#include <mutex>
#include <utility>

namespace voxloom::io {

struct RemoteOrigin {
    /// Lets the progress cancel, by its latest report again.
    void poll() {
        const std::scoped_lock lock(mutex);
        if (failure) {
            std::rethrow_exception(failure);
        }
        (*progress)(stage, fraction);
    }

    const Progress* progress = nullptr;
    std::string stage;
    double fraction = 0;
    std::exception_ptr failure;
    std::mutex mutex;
};

struct RemoteFile::Reply {
    long status = 0;
    /// Where the bytes lie in a file of this size.
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    Bytes bytes;
    /// Tells one version of the file from another.
    std::string tag;
    Stopwatch age;
};

namespace {

using Reply = RemoteFile::Reply;

/// Small reads fetch the whole page that they lie in.
constexpr std::uint64_t pageBytes = 1U << 16U;
constexpr int transferTries = 5;

std::shared_ptr<RemoteOrigin>& threadsOrigin() {
    thread_local std::shared_ptr<RemoteOrigin> origin;
    return origin;
}

class KeptReplies {
public:
    [[nodiscard]] std::shared_ptr<const Reply> find(const std::string& key) {
        const std::scoped_lock lock(mutex_);
        const auto found = replies_.find(key);
        return found != replies_.end() && found->second->age.seconds() < 30 ? found->second : nullptr;
    }
    void keep(const std::string& key, std::shared_ptr<const Reply> reply) {
        const std::scoped_lock lock(mutex_);
        if (replies_.insert_or_assign(key, std::move(reply)).second) {
            order_.push_back(key);
        }
        for (; order_.size() > 512; order_.pop_front()) {
            replies_.erase(order_.front());
        }
    }
    void clear() {
        const std::scoped_lock lock(mutex_);
        replies_.clear();
        order_.clear();
    }

private:
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<const Reply>> replies_;
    std::deque<std::string> order_;
};

KeptReplies& keptReplies() {
    static KeptReplies replies;
    return replies;
}

/// One request, on this thread's connection.
class Transfer {
public:
    Transfer(const std::string& url, const std::string& range, RemoteOrigin& origin) : origin_(&origin) {
        static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
        thread_local const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                                      curl_easy_cleanup);
        curl_ = started == CURLE_OK && handle ? handle.get() : throw std::bad_alloc();
        curl_easy_reset(curl_);
        set(CURLOPT_URL, url.c_str());
        set(CURLOPT_RANGE, range.empty() ? nullptr : range.c_str());
        set(CURLOPT_ACCEPT_ENCODING, range.empty() ? "" : nullptr);
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        set(CURLOPT_USERAGENT, (std::string("Voxloom/") + version).c_str());
        set(CURLOPT_SSL_OPTIONS, long{CURLSSLOPT_NATIVE_CA});
        for (const auto& [option, value] : {std::pair{CURLOPT_FOLLOWLOCATION, 1L},
                                            {CURLOPT_MAXREDIRS, 8L},
                                            {CURLOPT_NOSIGNAL, 1L},
                                            {CURLOPT_NOPROGRESS, 0L},
                                            {CURLOPT_CONNECTTIMEOUT, 15L},
                                            {CURLOPT_LOW_SPEED_LIMIT, 100L},
                                            {CURLOPT_LOW_SPEED_TIME, 30L}}) {
            set(option, value);
        }
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_WRITEFUNCTION, &Transfer::take);
        set(CURLOPT_XFERINFODATA, this);
        set(CURLOPT_XFERINFOFUNCTION, &Transfer::wait);
    }

    /// Returns why it failed, or nothing if a server has answered in full.
    [[nodiscard]] std::string perform() {
        const CURLcode code = curl_easy_perform(curl_);
        if (stop_) {
            std::rethrow_exception(stop_);
        }
        curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &reply.status);
        if (code != CURLE_OK) {
            mayPass = code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_URL_MALFORMAT &&
                      code != CURLE_UNSUPPORTED_PROTOCOL && code != CURLE_TOO_MANY_REDIRECTS &&
                      code != CURLE_WRITE_ERROR;
            return code == CURLE_WRITE_ERROR ? "the reply is larger than memory" : lowerCase(curl_easy_strerror(code));
        }
        reply.tag = header("ETag");
        reply.size = reply.bytes.size();
        // As in "bytes 0-99/1000".
        const auto range = split(header("Content-Range"), " -/");
        if (const auto numbers =
                range.size() == 4 ? parseNumbers(join({range[1], range[2], range[3]}, ",")) : std::nullopt;
            reply.status == 206) {
            if (!numbers || numbers->at(1) + 1 - numbers->at(0) != static_cast<double>(reply.bytes.size()) ||
                numbers->at(1) >= numbers->at(2) || numbers->at(2) > 0x1p53) {
                return "the reply does not hold what it says";
            }
            reply.offset = static_cast<std::uint64_t>(numbers->at(0));
            reply.size = static_cast<std::uint64_t>(numbers->at(2));
        }
        const bool isBusy = reply.status == 408 || reply.status == 429 || reply.status >= 500;
        return isBusy ? "the server answers " + std::to_string(reply.status) : "";
    }

    Reply reply;
    bool mayPass = true;

private:
    template <class T>
    void set(CURLoption option, T value) {
        curl_easy_setopt(curl_, option, value);
    }
    [[nodiscard]] std::string header(const char* name) const {
        curl_header* found = nullptr;
        return curl_easy_header(curl_, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
    }
    static std::size_t take(char* data, std::size_t /*one*/, std::size_t count, void* self) try {
        Bytes& bytes = static_cast<Transfer*>(self)->reply.bytes;
        const auto more = std::as_bytes(std::span(data, count));
        bytes.insert(bytes.end(), more.begin(), more.end());
        return static_cast<double>(bytes.size()) < memoryForFiles() / 4 ? count : CURL_WRITEFUNC_ERROR;
    } catch (const std::bad_alloc&) {
        return CURL_WRITEFUNC_ERROR;
    }
    static int wait(void* self, curl_off_t /*total*/, curl_off_t /*done*/, curl_off_t /*toSend*/,
                    curl_off_t /*sent*/) try {
        static_cast<Transfer*>(self)->origin_->poll();
        return 0;
    } catch (...) {
        static_cast<Transfer*>(self)->stop_ = std::current_exception();
        return 1;
    }

    CURL* curl_ = nullptr;
    RemoteOrigin* origin_;
    std::exception_ptr stop_;
};

std::shared_ptr<const Reply> fetchReply(const std::string& url, const std::string& range, RemoteOrigin& origin) {
    const std::string key = url + ' ' + range;
    if (auto kept = keptReplies().find(key)) {
        return kept;
    }
    for (int tries = 1;; ++tries) {
        Transfer transfer(url, range, origin);
        const std::string failure = transfer.perform();
        if (failure.empty()) {
            auto reply = std::make_shared<const Reply>(std::move(transfer.reply));
            if (reply->bytes.size() <= pageBytes) {
                keptReplies().keep(key, reply);
            }
            return reply;
        }
        if (!transfer.mayPass || tries == transferTries) {
            throw InputError(url, "cannot be read: " + failure +
                                      (tries > 1 ? ", in " + std::to_string(tries) + " tries." : "."));
        }
        waitFor(100 * std::exp2(tries), [&] { origin.poll(); });
    }
}

/// Keeps the first failure for the reading that it belongs to.
template <class Work>
auto noting(RemoteOrigin& origin, const Work& work) try {
    return work();
} catch (...) {
    const std::scoped_lock lock(origin.mutex);
    origin.failure = origin.failure ? origin.failure : std::current_exception();
    throw;
}

void requireSuccess(const std::string& url, const Reply& reply) {
    if (reply.status != 200 && reply.status != 206) {
        throw InputError(url,
                         "cannot be read: the server answers " + std::to_string(reply.status) +
                             (reply.status == 401 || reply.status == 403 ? ". Only what is public can be read." : "."));
    }
}

bool holds(const Reply& reply, std::uint64_t offset, std::size_t size) {
    return offset >= reply.offset && offset + size <= reply.offset + reply.bytes.size();
}

} // namespace

bool isAddress(const Path& path) {
    return std::ranges::any_of(std::array{"http://", "https://", "s3://", "gs://"},
                               [&](const char* scheme) { return path.native().starts_with(scheme); });
}

std::string urlOf(const Path& address) {
    std::string text = replaced(address.string(), " ", "%20");
    text.erase(text.find_last_not_of('/') + 1);
    const std::string rest = text.substr(std::min(text.find(':') + 3, text.size()));
    const std::string host = rest.substr(0, rest.find('/'));
    if (host.find('@') != std::string::npos || rest.find_first_of("?#") != std::string::npos) {
        throw InputError(
            "An address cannot have a password or a query, as projects and results record it. Only what is "
            "public can be read.");
    }
    if (text.starts_with("s3")) {
        const char* endpoint = std::getenv("AWS_ENDPOINT_URL"); // NOLINT(concurrency-mt-unsafe)
        return endpoint != nullptr && Path(endpoint).native().starts_with("http")
                   ? urlOf(endpoint) + "/" + rest
                   : "https://" + host + ".s3.amazonaws.com" + rest.substr(host.size());
    }
    return text.starts_with("gs") ? "https://storage.googleapis.com/" + rest : text;
}

void whileReading(const Path& path, const Progress& progress, const std::function<void(const Progress&)>& read) {
    if (!isAddress(path)) {
        read(progress);
        return;
    }
    const auto origin = std::make_shared<RemoteOrigin>(&progress, "Reading " + path.filename().string());
    const auto outer = std::exchange(threadsOrigin(), origin);
    std::exception_ptr failure;
    try {
        read([&](std::string_view stage, double fraction) {
            const std::scoped_lock lock(origin->mutex);
            progress(origin->stage = stage, origin->fraction = fraction);
        });
    } catch (...) {
        failure = std::current_exception();
    }
    threadsOrigin() = outer;
    if (origin->failure || failure) {
        std::rethrow_exception(origin->failure ? origin->failure : failure);
    }
}

std::shared_ptr<RemoteOrigin> remoteOrigin() {
    return threadsOrigin();
}

std::optional<RemoteFile> RemoteFile::open(const std::string& url, Wanted wanted,
                                           std::shared_ptr<RemoteOrigin> origin) {
    return noting(*origin, [&]() -> std::optional<RemoteFile> {
        RemoteFile file;
        file.first_ = fetchReply(url, wanted == Wanted::End ? "-" + std::to_string(pageBytes) : "", *origin);
        // A bucket that may not be listed answers 403 for what it lacks. For voxels, that could also be a refusal.
        if (file.first_->status == 404 || (file.first_->status == 403 && wanted == Wanted::Metadata)) {
            return std::nullopt;
        }
        requireSuccess(url, *file.first_);
        file.url_ = url;
        file.origin_ = origin;
        return file;
    });
}

std::uint64_t RemoteFile::size() const {
    return first_->size;
}

void RemoteFile::read(std::uint64_t offset, std::span<std::byte> target) const {
    if (target.empty()) {
        return;
    }
    const auto reply = holds(*first_, offset, target.size()) ? first_ : noting(*origin_, [&] {
        const std::uint64_t page = offset / pageBytes * pageBytes;
        const bool isInPage = offset + target.size() <= page + pageBytes;
        const std::uint64_t end = isInPage ? std::min(page + pageBytes, size()) : offset + target.size();
        auto own = fetchReply(url_, std::to_string(isInPage ? page : offset) + "-" + std::to_string(end - 1), *origin_);
        requireSuccess(url_, *own);
        if (own->size != size() || own->tag != first_->tag || !holds(*own, offset, target.size())) {
            forgetReplies();
            throw InputError(url_, "has changed while it was read.");
        }
        return own;
    });
    std::ranges::copy(std::span(reply->bytes).subspan(offset - reply->offset, target.size()), target.begin());
}

void forgetReplies() {
    keptReplies().clear();
}

} // namespace voxloom::io
