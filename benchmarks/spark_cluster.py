"""Runs the statements on standard input in a Spark cluster of two executors, on loopback. `team_folder` starts it."""

import json
import os
import sys
import time
from pathlib import Path

import pyspark
from pyspark.sql import DataFrame, SparkSession

_JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # three JVMs share a few cores for a short run


def start(folder: str) -> SparkSession:
    home = Path(pyspark.__file__).parent
    scala = next(home.glob("jars/spark-core_*")).name.removeprefix("spark-core_").partition("-")[0]
    os.environ.update(SPARK_HOME=str(home), SPARK_SCALA_VERSION=scala, PYSPARK_PYTHON=sys.executable)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1", SPARK_LOCAL_DIRS=folder)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.executor.memory": "2g",
        "spark.driver.extraJavaOptions": _JAVA_OPTIONS,
        "spark.executor.extraJavaOptions": _JAVA_OPTIONS,
        "spark.master.rest.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.sql.adaptive.enabled": "false",  # so that the plan's leaves are the scans
        "spark.sql.sources.parallelPartitionDiscovery.threshold": "100000",  # the driver lists a local disk faster
        "spark.sql.shuffle.partitions": "4",
    }
    return SparkSession.builder.master("local-cluster[2,1,2048]").config(map=settings).getOrCreate()


def files_read(frame: DataFrame) -> int:
    leaves = frame._jdf.queryExecution().executedPlan().collectLeaves()
    metrics = (leaves.apply(index).metrics() for index in range(leaves.size()))
    return sum(one.apply("numFiles").value() for one in metrics if one.contains("numFiles"))


def main() -> None:
    answers = []
    with start(os.getcwd()) as spark:
        for statement in json.load(sys.stdin):
            started = time.perf_counter()
            frame = spark.sql(statement)
            rows = [list(row) for row in frame.collect()]
            answers.append({"rows": rows, "seconds": time.perf_counter() - started, "files": files_read(frame)})
        executors = spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() - 1  # less the driver
    Path("answers.json").write_text(
        json.dumps({"version": pyspark.__version__, "executors": executors, "all": answers})
    )


main()
