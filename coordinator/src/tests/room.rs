//! Fetched results make way for a new job, and no others do.

use skerry_api::Needs;
use skerry_proto::v1::FetchRequest;
use skerry_proto::v1::coordinator_client::CoordinatorClient;

use super::rig::{Rig, link, until};
use crate::disk::Disk;

#[tokio::test]
async fn only_the_oldest_fetched_results_make_way_and_only_if_that_is_enough() {
    let mut rig = Rig::start(1, None).await;
    let jobs = [rig.run("").await, rig.run("").await, rig.run("").await];
    let [partly_fetched, older, newer] = &jobs;
    until("only results are left", || jobs.iter().all(|job| rig.blocks(&job.id) == 3)).await;
    let mut client = CoordinatorClient::new(link(rig.address).connect().await.unwrap());
    let request = FetchRequest { job_id: partly_fetched.id.clone(), file_index: 2, offset: 0 };
    let mut parts = client.fetch(request).await.unwrap().into_inner();
    while parts.message().await.unwrap().is_some() {}
    rig.result(newer, "best").await;
    rig.result(older, "best").await;

    let (hub, full) = (rig.hub.clone(), Disk { name: "disk".into(), free_bytes: 0 });
    let make_room =
        |store_bytes| hub.make_room(&Needs { store_bytes, ..Needs::default() }, Some(&full), None);
    let refusal = make_room(1 << 20).unwrap_err().to_string();
    assert!(refusal.contains("Unfetched results hold"), "{refusal}");
    assert_eq!(jobs.each_ref().map(|job| rig.blocks(&job.id)), [3, 3, 3]);

    make_room(1).unwrap();
    assert_eq!(jobs.each_ref().map(|job| rig.blocks(&job.id)), [3, 0, 3]);
    let gone = rig.client.fetch(older, &rig.folder.path().join("again")).await.unwrap_err();
    assert!(gone.to_string().contains("removed to make room"), "{gone}");
    assert!(rig.client.status(&older.id).await.unwrap().message.contains("removed"));

    make_room(1).unwrap();
    assert!(make_room(1).is_err());
    assert_eq!(rig.result(partly_fetched, "copy").await, b"seed");
}
