import { theme } from "antd";
import { LineChart } from "echarts/charts";
import { GridComponent, LegendComponent, TooltipComponent } from "echarts/components";
import { getInstanceByDom, init, use as install } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import { useEffect, useRef } from "react";

install([LineChart, GridComponent, LegendComponent, TooltipComponent, SVGRenderer]);

interface Props {
  lines: { name: string; data: [string, number | null][] }[];
  format: (value: number) => string;
  alarming?: boolean;
}

export function Chart({ lines, format, alarming }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const { token } = theme.useToken();
  useEffect(() => {
    const div = element.current as HTMLDivElement;
    const chart = init(div, undefined, { renderer: "svg" });
    const observer = new ResizeObserver(() => chart.resize());
    observer.observe(div);
    return () => (observer.disconnect(), chart.dispose());
  }, []);
  useEffect(() => {
    const color = token.colorTextSecondary;
    getInstanceByDom(element.current as HTMLDivElement)?.setOption(
      {
        animation: false,
        color: alarming ? [token.colorError] : [token.colorPrimary, token.colorSuccess],
        grid: { left: 0, right: 8, top: 26, bottom: 0 },
        legend: { show: lines.length > 1, top: 0, right: 0, itemWidth: 14, textStyle: { color } },
        tooltip: { trigger: "axis", valueFormatter: (value: unknown) => (typeof value === "number" ? format(value) : "–") },
        xAxis: {
          type: "time",
          splitNumber: 4,
          axisLabel: { color, hideOverlap: true },
          axisLine: { lineStyle: { color: token.colorBorder } },
        },
        yAxis: {
          type: "value",
          min: 0,
          splitNumber: 3,
          axisLabel: { color, formatter: format },
          splitLine: { lineStyle: { color: token.colorSplit } },
        },
        series: lines.map((line) => ({ ...line, type: "line", symbol: "circle", symbolSize: 3, areaStyle: { opacity: 0.08 } })),
      },
      { notMerge: true },
    );
  }, [lines, format, alarming, token]);
  return <div ref={element} role="img" aria-label={lines.map((line) => line.name).join(", ")} style={{ height: 170 }} />;
}
