package io.github.redislock.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Turns results into Markdown tables and an SVG chart. */
final class Report {

    private Report() {}

    static String row(Contender contender, Result r) {
        return String.format(
                Locale.ROOT,
                "| %s | %,.0f | %.2f | %.2f | %,.0f | %.2f | %.0f | %.0f%% |",
                contender.label,
                r.rate(),
                r.p50(),
                r.p99(),
                r.max(),
                r.callsEach(),
                r.cpuMicrosEach(),
                r.leastShare());
    }

    static String table(Map<Workload, Map<Contender, List<Result>>> results) {
        StringBuilder text = new StringBuilder();
        results.forEach((workload, rows) -> {
            text.append("### ").append(workload.title).append("\n\n");
            text.append("| | Per second | p50 ms | p99 ms | Max ms | Calls | CPU µs | Least share |\n");
            text.append("|---|---:|---:|---:|---:|---:|---:|---:|\n");
            rows.forEach((contender, trials) ->
                    text.append(row(contender, Result.median(trials))).append('\n'));
            text.append('\n');
        });
        return text.toString();
    }

    static String chart(Map<Workload, Map<Contender, List<Result>>> results) {
        List<String> rows = new ArrayList<>();
        results.forEach((workload, bars) -> {
            if (bars.size() < 2) {
                return;
            }
            rows.add("<text x='10' y='13' font-weight='bold'>" + workload.title + " (acquisitions a second)</text>");
            double best = bars.values().stream()
                    .mapToDouble(trials -> Result.median(trials).rate())
                    .max()
                    .orElseThrow();
            bars.forEach((contender, trials) ->
                    rows.add(bar(contender, Result.median(trials).rate(), best)));
            rows.add("");
        });
        StringBuilder svg = new StringBuilder(
                "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='" + (rows.size() * 18 + 10)
                        + "' font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n");
        for (int i = 0; i < rows.size(); i++) {
            svg.append("<g transform='translate(0 ")
                    .append(i * 18 + 8)
                    .append(")'>")
                    .append(rows.get(i))
                    .append("</g>\n");
        }
        return svg.append("</svg>\n").toString();
    }

    private static String bar(Contender contender, double rate, double best) {
        long width = Math.round(420 * rate / best);
        return String.format(
                Locale.ROOT,
                "<text x='195' y='13' text-anchor='end'>%s</text><rect x='200' y='2' width='%d' height='14' fill='%s'/><text x='%d' y='13'>%,.0f</text>",
                contender.label,
                width,
                contender.name().startsWith("OURS") ? "#c6302b" : "#9aa5b1",
                205 + width,
                rate);
    }
}
